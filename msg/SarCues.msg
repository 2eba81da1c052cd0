# All cues of all SAR passes. Each message replaces the last.

# With no passes listed, the cues are of one pass: the stamp is its time, or zero if that is unknown, and its accuracy
# is that of fusion's settings.
std_msgs/Header header
SarPass[] passes
SarCue[] cues
# Doubts about the passes, for the report.
string[] warnings
