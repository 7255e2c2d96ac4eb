"""The triangles between the landmarks."""

from functools import cache

import numpy as np
from scipy.spatial import Delaunay

from face_tracker_ros.model.shape import ShapeModel

_EYE_POINT_M = np.array([-0.16, 0.0, -0.03])
"""From here, behind the head's middle, no part of the average face hides another."""
_LONGEST_SIDE_M = 0.06


@cache
def triangles() -> np.ndarray:
    """(n, 3) indices of landmarks, anticlockwise as seen from in front of the face. They cover eyes and mouth too."""
    points = ShapeModel.load().mean
    ahead, left, up = (points - _EYE_POINT_M).T
    corners = Delaunay(
        np.column_stack([left, up]) / (ahead + np.linalg.norm([ahead, left, up], axis=0))[:, None]
    ).simplices
    sides_m = np.linalg.norm(points[corners] - points[np.roll(corners, 1, 1)], axis=2)
    corners = corners[sides_m.max(1) < _LONGEST_SIDE_M]
    corners.flags.writeable = False
    return corners
