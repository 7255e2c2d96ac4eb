"""What the tracker reports about a face."""

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING

import numpy as np

from face_tracker_ros.tracking.attention.monitor import Attention
from face_tracker_ros.tracking.features.expression import FittedExpression
from face_tracker_ros.tracking.features.eyes import Eyes, EyeState, Gaze
from face_tracker_ros.tracking.features.openness import Openness
from face_tracker_ros.tracking.geometry.head import FRONTAL

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation


class State(str, Enum):
    SEARCHING = "searching"
    TRACKING = "tracking"
    FALLBACK = "fallback"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True, eq=False)
class Pose:
    """The face frame in the camera's optical frame. Whatever is derived is computed when it is read."""

    matrix: np.ndarray
    """The rotation `camera_from_face`."""
    translation: np.ndarray
    """The sellion, in metres."""
    covariance: np.ndarray
    """6x6: the translation, then a small rotation about the camera's axes, in metres and radians."""
    ahead_from_camera: np.ndarray | None = None
    """Turns the camera's frame into that of a face looking straight ahead, where the mounting is known."""

    @property
    def rotation(self) -> "Rotation":
        from scipy.spatial.transform import Rotation  # a third of a second, which only its users pay

        return Rotation.from_quat(self.quaternion)

    @property
    def quaternion(self) -> np.ndarray:
        """(x, y, z, w), of unit length. The sign is continuous for every head that faces the camera at all."""
        (a, b, c), (d, e, f), (g, h, i) = (FRONTAL.T @ self.matrix).tolist()
        x, y, z, w = max(
            (1 + a + e + i, (h - f, c - g, d - b, 1 + a + e + i)),
            (1 + a - e - i, (1 + a - e - i, b + d, c + g, h - f)),
            (1 - a + e - i, (b + d, 1 - a + e - i, f + h, c - g)),
            (1 - a - e + i, (c + g, f + h, 1 - a - e + i, d - b)),
        )[1]
        scale = math.copysign(0.5, w) / math.hypot(x, y, z, w)
        return np.array((w + x + y + z, w - x + y - z, -w - x + y + z, w - x - y + z)) * scale

    @property
    def angles_deg(self) -> tuple[float, float, float]:
        """Yaw (to the person's left), pitch (down) and roll: intrinsic Z-Y-X from facing the camera."""
        return _angles_deg(FRONTAL.T @ self.matrix)

    @property
    def mounted_angles_deg(self) -> tuple[float, float, float] | None:
        """The same angles from looking straight ahead, or None if the camera's mounting is not given."""
        return None if self.ahead_from_camera is None else _angles_deg(self.ahead_from_camera @ self.matrix)


@dataclass(frozen=True, eq=False)
class Face:
    id: int
    """Counts up from 1. A tracker never gives the same id to another track."""
    primary: bool
    state: State
    landmarks: np.ndarray
    """(238, 2), in pixels of the input image."""
    confidence: np.ndarray
    """(238,), from 0 to 1. Low for a hidden point."""
    quality: float
    pose: Pose | None = None
    """None in fallback, where none was measured."""
    points_3d: np.ndarray | None = None
    """(238, 3), in metres, in the camera's optical frame."""
    attention: Attention = field(default_factory=Attention)
    _eyes: Eyes = field(default_factory=Eyes, repr=False)
    _mouth: float | None = field(default=None, repr=False)
    _expression: FittedExpression | None = field(default=None, repr=False)

    @property
    def expression(self) -> dict[str, float] | None:
        """By ARKit's names, each from 0 to 1, for the parts that can be seen. None without a pose."""
        return self._expression and self._expression.named(self.openness, self.confidence)

    @property
    def gaze(self) -> Gaze | None:
        """None unless an eye can be seen and is not shut."""
        return self._eyes.gaze

    @property
    def eyes(self) -> EyeState | None:
        """They are "closed" if both are, or the only one in view. None if they are hidden, or if it is in doubt."""
        return self._eyes.state

    @property
    def openness(self) -> Openness:
        """Of each eye and the mouth. Unknown in fallback, which does not follow the lids."""
        return Openness(*self._eyes.openness, self._mouth)


def _angles_deg(rotation: np.ndarray) -> tuple[float, float, float]:
    (a, _, _), (d, _, _), (g, h, i) = rotation.tolist()
    return (
        math.degrees(math.atan2(d, a)),
        math.degrees(math.atan2(-g, math.hypot(a, d))),
        math.degrees(math.atan2(h, i)),
    )
