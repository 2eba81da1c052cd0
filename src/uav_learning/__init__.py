"""What all the networks share: blocks, the training loop, weights files and runtimes."""
