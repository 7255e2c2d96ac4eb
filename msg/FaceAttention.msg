# One person's gaze, eyes and attention in one image.

string id     # As in Face.
bool primary
bool in_view  # False for somebody who is remembered, and not seen in this image.

# In the image's frame. There is no gaze unless an eye can be seen and is not shut.
bool has_gaze
geometry_msgs/Point gaze_origin       # Between the eyes, in metres.
geometry_msgs/Vector3 gaze_direction  # A unit vector.
float32 gaze_error                    # The error to expect, in radians.
float32 gaze_to_camera                # The angle between the gaze and the line to the lens, in radians.

uint8 UNKNOWN=0

uint8 OPEN=1
uint8 CLOSED=2  # Both eyes, or the only one in view.
uint8 eyes      # UNKNOWN, OPEN or CLOSED.

uint8 ATTENDING=1
uint8 NOT_ATTENDING=2
uint8 attending  # UNKNOWN, ATTENDING or NOT_ATTENDING, to the parameter attention_target.

float32 away_s    # How long they have been looking away.
float32 closed_s  # How long their eyes have been closed.

# The share of the last minute with closed eyes, of the time in which that was known.
bool has_perclos
float32 perclos
