# The driver, and nobody else. Fit the region, the range and the mounting to your cabin: docs/mounting.md.
/**:
  ros__parameters:
    max_faces: 1
    search_region: [0.1, 0.0, 0.9, 1.0]  # Left, top, right, bottom: the driver's seat, with no passenger's head in it.
    distance_range_m: [0.2, 1.2]         # The back seats are farther away.
    memory_s: 10.0                       # A driver who ducks comes back with the same id,
    hold_s: 10.0                         # and until then nobody takes their place.
    # mounting: vehicle                  # With these two, looking along the road gives mounted angles of zero.
    # mounting_rpy_deg: [0.0, -15.0, 180.0]
