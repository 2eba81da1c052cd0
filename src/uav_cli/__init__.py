"""The command line, and replay."""
