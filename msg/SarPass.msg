# What all of one pass's cues share.

# Unique in the list.
string name
# When it was made. Zero if unknown.
builtin_interfaces/Time time
# One sigma per axis of how far it may be off as a whole, and of each cue's own error. Zero if not stated.
float64 offset_m
float64 noise_m
# The offset, east and north, that a tie point has already taken off its cues.
float64[2] tie_m
