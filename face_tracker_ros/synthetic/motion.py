"""How the artificial driver moves."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from face_tracker_ros.synthetic.people import Expression
from face_tracker_ros.synthetic.scripts import Script
from face_tracker_ros.tracking.geometry.head import FRONTAL

SEAT_M = (0.0, -0.02, 0.6)
"""Where the sellion is while the driver looks ahead."""

_PIVOT_M = np.array([-0.09, 0.0, -0.06])
_MOST_EYE_TURN_DEG = 36


class Posture(NamedTuple):
    rotation: np.ndarray
    translation: np.ndarray
    body: np.ndarray
    expression: Expression


def turned(yaw_deg: float = 0.0, pitch_deg: float = 0.0, roll_deg: float = 0.0) -> np.ndarray:
    """The rotation `camera_from_face` with these angles."""
    return FRONTAL @ Rotation.from_euler("ZYX", (yaw_deg, pitch_deg, roll_deg), degrees=True).as_matrix()


def driving(stamp_s: float, person: int, script: Script) -> Posture:
    """The script, under a sway that never repeats. The eyes hold their target while the head moves."""
    cue = script.at(stamp_s)
    sway = np.sin(np.array((0.9, 1.7, 0.6, 1.3, 0.8, 1.1)) * (1 + person % 7 / 20) * stamp_s)
    rotation = turned(*(np.array(cue.head_deg) + 1.5 * sway[:3]))
    translation = SEAT_M + (rotation - FRONTAL) @ -_PIVOT_M + (0.02, 0.005, 0.025) * sway[3:]
    ahead, left, up = rotation.T @ turned(*cue.gaze_deg)[:, 0]
    eyes = np.clip((np.arctan2(left, ahead), np.arcsin(up)), *np.radians((-_MOST_EYE_TURN_DEG, _MOST_EYE_TURN_DEG)))
    body = turned(*np.multiply(cue.head_deg, (0.25, 0.1, 0.2)))
    return Posture(rotation, translation, body, Expression(cue.closed, cue.closed, *cue.mouth, *eyes.tolist()))
