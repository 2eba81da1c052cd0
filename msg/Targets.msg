# The whole map. Each message replaces the last.
std_msgs/Header header
# Latitude, longitude and height above the ellipsoid of the header's frame, whose axes are east, north and up.
# Empty until a UAV has reported.
float64[<=3] origin
Target[] targets
