"""How the artificial driver moves."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from face_tracker_ros.synthetic.people import Expression
from face_tracker_ros.tracking.geometry.head import FRONTAL

SEAT_M = (0.0, -0.02, 0.6)
"""Where the sellion is while the driver looks ahead."""

_PIVOT_M = np.array([-0.09, 0.0, -0.06])
_SCRIPT = np.array([
    # seconds, yaw, pitch, roll, mouth_open, smile
    (0.0, 0, 0, 0, 0, 0),
    (0.6, 0, 0, 0, 0, 0),
    (1.3, 38, 2, -3, 0, 0),  # the left mirror
    (1.7, 40, 2, -3, 0, 0),
    (2.4, 0, 0, 0, 0, 0),
    (3.1, -22, -12, 3, 0, 0),  # the inside mirror
    (3.5, -22, -12, 3, 0, 0),
    (4.2, -3, 18, 0, 0, 0),  # the instruments
    (4.9, 0, 0, 0, 0, 0),
    (5.7, -42, 3, 6, 0, 0.5),  # a word to the passenger
    (5.9, -42, 3, 6, 0.25, 0.5),
    (6.1, -40, 3, 8, 0.05, 0.6),
    (6.3, -40, 3, 8, 0.25, 0.4),
    (7.1, 0, 0, 14, 0, 0.2),
    (7.7, 3, -3, -10, 0, 0),
    (8.5, 2, -12, -4, 0.8, 0),  # a yawn
    (8.9, 2, -12, -4, 0.8, 0),
    (9.6, 0, 0, 0, 0, 0),
    (10.0, 0, 0, 0, 0, 0),
])  # fmt: skip
_BLINK_EVERY_S = 2.7
_GAZE_LEAD_S = 0.25


class Posture(NamedTuple):
    rotation: np.ndarray
    translation: np.ndarray
    body: np.ndarray
    expression: Expression


def turned(yaw_deg: float = 0.0, pitch_deg: float = 0.0, roll_deg: float = 0.0) -> np.ndarray:
    """The rotation `camera_from_face` with these angles."""
    return FRONTAL @ Rotation.from_euler("ZYX", (yaw_deg, pitch_deg, roll_deg), degrees=True).as_matrix()


def driving(stamp_s: float, person: int) -> Posture:
    """A script of ten seconds that repeats, under a sway that does not."""
    yaw, pitch, roll, mouth_open, smile = _scripted(stamp_s)
    sway = np.sin(np.array((0.9, 1.7, 0.6, 1.3, 0.8, 1.1)) * (1 + person % 7 / 20) * stamp_s)
    rotation = turned(*(np.array((yaw, pitch, roll)) + 1.5 * sway[:3]))
    translation = SEAT_M + (rotation - FRONTAL) @ -_PIVOT_M + (0.02, 0.005, 0.025) * sway[3:]
    blink = float(np.clip(1.4 - abs(stamp_s % _BLINK_EVERY_S - 2.5) / 0.1, 0, 1))
    gaze = float(np.clip((_scripted(stamp_s + _GAZE_LEAD_S)[0] - yaw) / 25, -0.7, 0.7))
    body = turned(0.25 * yaw, 0.1 * pitch, 0.2 * roll)
    return Posture(rotation, translation, body, Expression(blink, blink, mouth_open, smile, gaze))


def _scripted(stamp_s: float) -> list[float]:
    times = _SCRIPT[:, 0]
    row, share = divmod(np.interp(stamp_s % times[-1], times, np.arange(len(times))), 1)
    before, after = _SCRIPT[int(row) : int(row) + 2, 1:]
    return (before + (after - before) * share**2 * (3 - 2 * share)).tolist()
