"""A head's pose and shape, and the conventions that frame it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

FRONTAL = np.array([[0.0, 1.0, 0.0], [0.0, 0.0, -1.0], [-1.0, 0.0, 0.0]])
"""The rotation `camera_from_face` of a head that faces the camera."""

MIRRORED = np.outer((-1.0, 1.0, 1.0), (1.0, -1.0, 1.0))
"""A rotation times this, element by element, is that of the head in the mirrored image."""

CENTRE_AHEAD_M, CENTRE_UP_M = -0.04, -0.035
CENTRE_M = np.array([CENTRE_AHEAD_M, 0.0, CENTRE_UP_M])
"""The point of the face frame on which crops are centred. It keeps the face in view up to profile."""

WIDTH_M = 0.15
"""The width of the average face at its centre: what "a face so many pixels wide" measures."""

Point = Sequence[float]
"""Three plain floats, in a camera's frame."""


class Head(NamedTuple):
    """The face frame in the frame of a camera, real or virtual, and the shape model's coefficients."""

    rotation: np.ndarray
    translation: np.ndarray
    shape: np.ndarray

    @property
    def centre(self) -> Point:
        """In plain floats: at a camera's pace, NumPy's cold code costs far more than this arithmetic."""
        ((a, _, b), (c, _, d), (e, _, f)), (x, y, z) = self.rotation.tolist(), self.translation.tolist()
        return [
            x + a * CENTRE_AHEAD_M + b * CENTRE_UP_M,
            y + c * CENTRE_AHEAD_M + d * CENTRE_UP_M,
            z + e * CENTRE_AHEAD_M + f * CENTRE_UP_M,
        ]
