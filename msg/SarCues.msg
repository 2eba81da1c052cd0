# The whole list of one SAR pass. Each message replaces the last.

# The stamp is the time of the pass, or zero if it is unknown.
std_msgs/Header header
SarCue[] cues
