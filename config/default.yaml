# One face, any camera. These are the built-in values; docs/parameters.md describes every parameter.
/**:
  ros__parameters:
    max_faces: 1
    fallback: true
    horizontal_fov_deg: 60.0  # Used only while there is no calibration.
    head_frame: tracked_head
