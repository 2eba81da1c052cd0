# A track's best picture so far, and its appearance vector.
uint32 track
uint32 version
uint8[] jpeg
# 32 numbers for a colour picture, then 32 for a grey one. A half that is all zeros is unknown.
float32[] embedding
