# A track's best picture so far, and its appearance vector.
uint32 track
uint32 version
uint8[] jpeg
float32[] embedding
