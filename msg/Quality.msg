# How well the primary face is held in one image.

uint8 SEARCHING=0  # There is no primary face.
uint8 TRACKING=1   # The 3D fit passed its test: landmarks and a pose.
uint8 FALLBACK=2   # Templates hold the face in 2D: landmarks only.

std_msgs/Header header  # The image's.
uint8 state
float32 quality  # From 0 to 1; 0 while searching.
