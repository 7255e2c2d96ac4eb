# The faces in one image, the primary one first. Empty when there is nobody.

std_msgs/Header header  # The image's.
uint32 image_width
uint32 image_height
Face[] faces
