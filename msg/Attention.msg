# Everybody's attention in one image, the primary face first. Empty when nobody is known, or the images have stopped.

std_msgs/Header header  # The image's.
FaceAttention[] faces
