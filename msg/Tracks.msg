# A bulletin: what changed on one UAV since its last one. This is all that crosses the radio.
# Repeats and reordering are harmless.

# The stamp of the newest frame.
std_msgs/Header header
string uav
# Names the sortie: one unbroken run of odometry under one tracker process.
int64 boot
# Latitude, longitude and height above the ellipsoid of the sortie's origin. Empty until the UAV has had a fix.
float64[<=3] origin
# How late the camera's stamps are, as far as the UAV can tell, and one sigma. That is zero if it cannot tell.
float32 lateness_s
float32 lateness_sigma_s
string[] classes
Track[] tracks
Thumbnail[] thumbnails
Footprint[] footprints
