# One face in one image.

string id        # Lasts as long as the track. No other track or node has the same one.
bool primary     # The face that ~/pose, ~/quality and the head's TF frame follow.
uint8 state      # Quality.TRACKING or Quality.FALLBACK.
float32 quality  # From 0 to 1. The higher, the smaller the expected error.

# 238 points. The first 68 are in iBUG order; 68 and 69 are the person's right and left pupil.
float32[] landmarks   # x0 y0 x1 y1 ... in pixels, (0, 0) at the centre of the top-left pixel.
float32[] confidence  # One for each point, from 0 to 1. Low for a hidden point.
float32[] points      # x0 y0 z0 ... in metres, in the image's frame. Empty without a pose.

# The face frame: origin at the sellion, x out of the face, y to the person's left, z up.
bool has_pose  # False in fallback.
geometry_msgs/PoseWithCovariance pose

# Intrinsic Z-Y-X, in radians, from facing the camera. Valid if has_pose.
float32 yaw    # Positive to the person's left.
float32 pitch  # Positive downwards.
float32 roll

# The same from looking straight ahead in the vehicle. Needs a pose and the camera's mounting.
bool has_mounted_angles
float32 mounted_yaw
float32 mounted_pitch
float32 mounted_roll

# From 0, shut, to 1, wide open. Right and left are the person's.
float32 UNKNOWN=-1.0
float32 right_eye_openness
float32 left_eye_openness
float32 mouth_openness
