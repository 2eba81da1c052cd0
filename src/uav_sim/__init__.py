"""Missions with known truth: scenes, flights, a renderer and SAR lists."""
