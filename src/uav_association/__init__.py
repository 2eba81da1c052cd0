"""Detections to tracks (Algorithm 1) and tracks to targets (Algorithm 2)."""
