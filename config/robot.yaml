# The people in front of a robot, also on the topics of REP-155, in place of hri_face_detect.
/**:
  ros__parameters:
    max_faces: 8
    rep155: true
    # A level camera that looks forward. For any other, see docs/mounting.md.
    mounting: robot
    mounting_rpy_deg: [0.0, 0.0, 0.0]
