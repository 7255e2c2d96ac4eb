"""A head's pose and shape, and the conventions that frame it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

FRONTAL = np.array([[0.0, 1.0, 0.0], [0.0, 0.0, -1.0], [-1.0, 0.0, 0.0]])
"""The rotation `camera_from_face` of a head that faces the camera."""

MIRRORED = np.outer((-1.0, 1.0, 1.0), (1.0, -1.0, 1.0))
"""A rotation times this, element by element, is that of the head in the mirrored image."""

CENTRE_M = np.array([-0.04, 0.0, -0.035])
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
        return (self.rotation.dot(CENTRE_M) + self.translation).tolist()
