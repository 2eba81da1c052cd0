"""Algorithms 1 and 2 as the matching paper prints them. docs/paper-profile.md says how each unclear step is read."""
