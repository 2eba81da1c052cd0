# The detections of one frame. Stays on the UAV.

# The stamp and optical frame of the picture.
std_msgs/Header header
# "rgb" or "ir": the camera whose pixels these are. Empty if unknown.
string band
uint32 image_width
uint32 image_height
# False for a black or blank frame, whose ground does not count as searched.
bool usable true
# Boxes that score less put a vehicle on the map only where a SAR cue stands.
float64 sure_score
# On `tracked_boxes`, the sortie that the track ids belong to.
int64 boot
Box[] boxes
