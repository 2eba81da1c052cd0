"""Re-identification: the matching paper's association feature extraction network, and its training."""
