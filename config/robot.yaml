# The people in front of a robot, also on the topics of REP-155, in place of hri_face_detect.
# The camera may move, as on a pan-tilt head. For one that is fixed, see docs/mounting.md.
/**:
  ros__parameters:
    max_faces: 8
    rep155: true
