"""Paints the artificial driver's eyeballs, so that they can look anywhere."""

import numpy as np

PIVOT_M = 0.012
"""From the front of the cornea back to the point about which the eye turns."""
OUTWARD_RAD = 0.07
"""An eye's own axis lies this much further from the nose than its line of sight."""

_IRIS_M, _PUPIL_M, _SOFT_M = 0.006, 0.002, 0.0005
_IRISES = np.array([(28, 36, 52), (34, 52, 78), (60, 78, 70), (104, 88, 72)])
_SCLERA = np.array((172, 178, 190))


def line_of_sight(left_rad: float, up_rad: float) -> np.ndarray:
    """A unit vector in the face frame."""
    return np.array((np.cos(left_rad) * np.cos(up_rad), np.sin(left_rad) * np.cos(up_rad), np.sin(up_rad)))


def axes(left_rad: float, up_rad: float) -> np.ndarray:
    """Of the right eye and the left."""
    return np.array([line_of_sight(left_rad + side * OUTWARD_RAD, up_rad) for side in (-1, 1)])


def paint(points: np.ndarray, pivots: np.ndarray, eye_axes: np.ndarray, lids_m: np.ndarray, person: int) -> np.ndarray:
    """The BGR colours of points on either ball. `lids_m` is the height of each upper lid, which casts a shadow."""
    eye = (points[:, 1] > 0).astype(int)
    arms = points - pivots[eye]
    aside = (
        np.linalg.norm(np.cross(arms, eye_axes[eye]), axis=1)[:, None] * PIVOT_M / np.linalg.norm(arms, axis=1)[:, None]
    )
    iris = _IRISES[person % len(_IRISES)] * (0.25 + 0.75 * ((aside - _PUPIL_M) / _SOFT_M + 0.5).clip(0, 1))
    colour = iris + (_SCLERA - iris) * ((aside - _IRIS_M) / (2 * _SOFT_M) + 0.5).clip(0, 1)
    return colour * (1 - 0.6 * np.exp((points[:, 2] - lids_m[eye]).clip(max=0) / 0.002))[:, None]
