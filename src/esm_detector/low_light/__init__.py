"""Dark RGB pictures: what they get before the detector, MIRNet, and its training."""
