"""Algorithm 1: one UAV's boxes to tracks."""
