"""Tracking and matching in the picture alone, for cameras whose pose is not known."""
