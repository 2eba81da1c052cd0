"""Algorithm 2: all UAVs' tracks and the SAR cues to targets."""
