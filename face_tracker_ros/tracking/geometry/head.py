"""A head's pose and shape, and the conventions that frame it."""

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


class Head(NamedTuple):
    """The face frame in the frame of a camera, real or virtual, and the shape model's coefficients."""

    rotation: np.ndarray
    translation: np.ndarray
    shape: np.ndarray


def apparent_roll(rotation: np.ndarray) -> np.ndarray:
    """The clockwise angle in radians by which a head on the optical axis leans in the image.

    The head's up axis counts twice and its side axis once, so the angle is defined in profile
    and from below alike. Takes one rotation matrix or a stack.
    """
    return np.arctan2(2 * rotation[..., 0, 2] + rotation[..., 1, 1], rotation[..., 0, 1] - 2 * rotation[..., 1, 2])
