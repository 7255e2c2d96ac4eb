"""What not knowing the lens adds to a pose's covariance."""

import numpy as np

from face_tracker_ros.tracking.geometry._algebra import plus_outer

LOG_FOCAL_SIGMA = 0.35
"""Two of these span the fields of view from 32 to 99 degrees, round the 60 that are assumed by default."""


def with_lens_doubt(covariance: np.ndarray, translation: np.ndarray) -> np.ndarray:
    """A longer lens puts the same picture further away, and turns the line of sight, and the head with it."""
    x, y, z = translation.tolist()
    turning = LOG_FOCAL_SIGMA * z / (x * x + y * y + z * z)
    return plus_outer(covariance, (0, 0, LOG_FOCAL_SIGMA * z, y * turning, -x * turning, 0))
