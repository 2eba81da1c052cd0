# One vehicle in one picture. Pixels count from the picture's top left corner.
string label
float64 score
float64 left
float64 top
float64 width
float64 height

# 0 on `boxes`. On `tracked_boxes`, the track that took the box, or 0 for none.
uint32 track

# A small picture of the box: rows of RGB or grey bytes. May be empty.
uint8 crop_width
uint8 crop_height
uint8[] crop
