# The people in front of a robot, also on the topics of REP-155, in place of hri_face_detect.
/**:
  ros__parameters:
    max_faces: 8
    rep155: true
    # mounting: robot  # With these two, facing the robot gives mounted angles of zero: docs/mounting.md.
    # mounting_rpy_deg: [0.0, -20.0, 0.0]
