# The driver, and nobody else. Fit the region, the range and the mounting to your cabin: docs/mounting.md.
/**:
  ros__parameters:
    max_faces: 1
    # The driver's seat: left, top, right, bottom. For right-hand drive, mirror it: [0.0, 0.0, 0.65, 1.0].
    search_region: [0.35, 0.0, 1.0, 1.0]
    # The back seats are farther away.
    distance_range_m: [0.2, 1.3]
    # A driver who ducks comes back with the same id.
    memory_s: 10.0
    # With these two, looking along the road gives mounted angles of zero.
    # mounting: vehicle
    # mounting_rpy_deg: [0.0, -20.0, 180.0]
