"""What follows from how the camera is mounted."""

import math
from typing import TypeVar

import numpy as np

from face_tracker_ros.config import Config

Pixels = TypeVar("Pixels", complex, np.ndarray)

_BODY_FROM_OPTICAL = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])
"""REP-103: x forward, y left, z up, from x right, y down, z forward."""


def turn(axis: int, angle_deg: float) -> np.ndarray:
    """A rotation about x, y or z. SciPy's would add a third of a second to the start."""
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    return np.roll([[1.0, 0.0, 0.0], [0.0, cos, -sin], [0.0, sin, cos]], axis, axis=(0, 1))


def ahead_from_camera(config: Config) -> np.ndarray | None:
    """From the optical frame to that of a head whose mounted angles are zero."""
    if config.mounting == "none":
        return None
    roll, pitch, yaw = config.mounting_rpy_deg
    facing = 180 if config.mounting == "robot" else 0
    return turn(2, yaw + facing) @ turn(1, pitch) @ turn(0, roll) @ _BODY_FROM_OPTICAL


def quarter_turns(config: Config) -> int:
    """How often `np.rot90` must turn the image to set people upright."""
    return round(-config.mounting_rpy_deg[0] / 90) % 4


def turned(pixels: Pixels, turns: int, shape: tuple[int, ...]) -> Pixels:
    """Where complex pixels of an image of this shape lie in `np.rot90(image, turns)`."""
    middle = complex(shape[1] - 1, shape[0] - 1) / 2
    return (pixels - middle) * (-1j) ** turns + (complex(middle.imag, middle.real) if turns % 2 else middle)
