# A vehicle, or a SAR cue that matched none.

# Seen by a UAV and listed by SAR.
string CONFIRMED="confirmed"
string UAV_ONLY="uav_only"
# A cue whose ground was searched and had no vehicle then.
string SAR_REJECTED="sar_rejected"
# A cue that has not been checked yet.
string SAR_UNSEEN="sar_unseen"

string id
string status
# WGS 84, in the fleet's GNSS frame.
float64 latitude
float64 longitude
# Per axis.
float32 sigma_m
# Empty if there is no cue.
string sar_id

# The rest is empty or zero for a cue without a vehicle.
string label
float32 confidence
string[] seen_by
builtin_interfaces/Time last_seen
bool moving
# East and north in metres a second, when it was last seen.
float32[2] velocity
TrackKey[] tracks
