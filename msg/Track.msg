# A summary of one track. Points are metres east and north of the sortie's origin.
uint32 id
# A higher version replaces a lower one.
uint32 version
# The track turned out to be false, or part of another.
bool withdrawn
bool moving
int64 first_ns
int64 last_ns
# Where it stands or, if it moves, where it last was.
float32[2] xy
float32[2] velocity
# Per axis, without the UAV's own bias.
float32 sigma_m
# Frames that gave it a box, those in which the detector was sure of it, and frames that should have given it one.
uint32 hits
uint32 sure_hits
uint32 views
float32 score
# The share of each of the bulletin's classes.
float32[] votes

# The mean viewing geometry: the track less the point below the camera,
# the camera's height, the picture's x axis on the ground, and the camera's velocity.
float32[2] from_nadir
float32 height_m
float32[2] camera_right
float32[2] camera_velocity

# Only of a vehicle that has moved. Five numbers for each waypoint:
# seconds after first_ns, east, north, and east and north of the point below the camera.
float32[] path
# Only in the paper's profile: the cue that Algorithm 1 gave it.
string sar_id
