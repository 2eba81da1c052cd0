# Ground that one frame showed well enough to find a vehicle on.
int64 stamp_ns
# East and north of each corner in turn, in metres from the sortie's origin.
float32[] corners
