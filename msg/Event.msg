# A blink, a closure of the eyes, a yawn or a look away.
# It is sent as soon as it is certain, and again when it has ended. A blink is certain only then, and is sent once.

string BLINK=blink
string CLOSURE=closure
string YAWN=yawn
string AWAY=away

std_msgs/Header header  # That of the last image so far.
string id               # As in Face.
string kind
builtin_interfaces/Time start  # The stamp of its first image.
float32 duration_s             # So far.
bool ended
