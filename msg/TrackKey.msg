string uav
int64 boot
uint32 track
