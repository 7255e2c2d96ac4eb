# The driver, and nobody else. Fit the region and the mounting to your cabin: docs/mounting.md.
/**:
  ros__parameters:
    max_faces: 1
    # The driver's seat: left, top, right, bottom. For right-hand drive, mirror it: [0.0, 0.0, 0.65, 1.0].
    search_region: [0.35, 0.0, 1.0, 1.0]
    # The back seats are farther away.
    distance_range_m: [0.1, 1.3]
    # A driver who ducks or turns round comes back with the same id, and nobody stands in meanwhile.
    memory_s: 30.0
    hold_s: 30.0
    # Attention is to the road. Where that lies is learned from the driver, unless the mounting is given.
    attention_target: ahead
    # With these two, looking along the road gives mounted angles of zero.
    # mounting: vehicle
    # mounting_rpy_deg: [0.0, -20.0, 180.0]
