"""How far the mouth is open, and the eyes where no eye network reads them, from the fitted 3D points."""

import math
from typing import NamedTuple

import numpy as np

_FAR_EYE = math.sin(math.radians(40))
"""Turned further from the camera than this, a shut eye would read as half open."""
LEARNED_LIPS = (0.75, 0.35)
"""The least confidence, from shut to wide open. A yawn's lips are placed less surely, but the gap dwarfs that."""
GREY_LIPS, _GREY_LIDS = (0.45, 0.45), (0.55, 0.55)
"""The same for grey patches, whose confidence is a correlation."""


class Openness(NamedTuple):
    """From 0, shut, to 1, open. None where it is hidden or turned away. Right and left are the person's."""

    right_eye: float | None = None
    left_eye: float | None = None
    mouth: float | None = None


class _Gap(NamedTuple):
    """Measured in distances between the outer eye corners, which no expression moves."""

    upper: tuple[int, int]
    lower: tuple[int, int]
    shut: float
    wide_open: float

    def openness(self, points: np.ndarray, confidence: np.ndarray, least: tuple[float, float]) -> float | None:
        """None unless each edge has the `least` confidence, which is given for a shut gap and for a wide one."""
        # In plain floats: NumPy's overhead on vectors of three would cost several times as much.
        a, b, c, d, chin, sellion, right, left = (points[i].tolist() for i in (*self.upper, *self.lower, 8, 27, 36, 45))
        gap = sum((c[i] + d[i] - a[i] - b[i]) * (chin[i] - sellion[i]) for i in range(3))
        gap /= 2 * math.dist(chin, sellion) * math.dist(right, left)
        share = min(max((gap - self.shut) / (self.wide_open - self.shut), 0.0), 1.0)
        seen = min(sum(map(confidence.item, self.upper)), sum(map(confidence.item, self.lower))) / 2
        return share if seen >= least[0] + share * (least[1] - least[0]) else None


_RIGHT_EYE, _LEFT_EYE = _Gap((37, 38), (41, 40), 0.03, 0.11), _Gap((43, 44), (47, 46), 0.03, 0.11)
mouth_openness = _Gap((61, 63), (67, 65), 0.02, 0.45).openness


def eye_openness(points: np.ndarray, confidence: np.ndarray) -> tuple[float | None, float | None]:
    span, sellion = points[36] - points[45], points[27]
    right_away = span.dot(sellion) / math.sqrt(span.dot(span) * sellion.dot(sellion))
    return (
        _RIGHT_EYE.openness(points, confidence, _GREY_LIDS) if right_away < _FAR_EYE else None,
        _LEFT_EYE.openness(points, confidence, _GREY_LIDS) if -right_away < _FAR_EYE else None,
    )
