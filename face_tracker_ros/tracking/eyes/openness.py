"""How far the eyes and the mouth are open, from the fitted 3D points."""

import math
from typing import NamedTuple

import numpy as np

_UPPER = np.array([[37, 38], [43, 44], [61, 63]])
_LOWER = np.array([[41, 40], [47, 46], [67, 65]])
_CORNERS = (36, 45)
"""Gaps are measured in distances between the outer eye corners, which no expression moves."""
_SHUT = (0.03, 0.03, 0.02)
_WIDE_OPEN = (0.11, 0.11, 0.45)
_MIN_CONFIDENCE = (0.6, 0.6, 0.4)
"""The lips of a wide yawn are placed less surely, but the gap between them dwarfs that."""
_FAR_EYE = math.sin(math.radians(40))
"""Turned further from the camera than this, a shut eye would read as half open."""


class Openness(NamedTuple):
    """From 0, shut, to 1, wide open. None where it is hidden or turned away. Right and left are the person's."""

    right_eye: float | None = None
    left_eye: float | None = None
    mouth: float | None = None


def measure_openness(points: np.ndarray, confidence: np.ndarray) -> Openness:
    down = points[8] - points[27]
    span = points[_CORNERS[0]] - points[_CORNERS[1]]
    gaps = (points[_LOWER] - points[_UPPER]).dot(down).sum(axis=1) / (2 * (down.dot(down) * span.dot(span)) ** 0.5)
    seen = (confidence[_UPPER] + confidence[_LOWER]).sum(axis=1) / 4
    right_away = span.dot(points[27]) / (span.dot(span) * points[27].dot(points[27])) ** 0.5
    seen *= (right_away < _FAR_EYE, -right_away < _FAR_EYE, True)
    return Openness(
        *(
            min(max((gap - shut) / (wide - shut), 0.0), 1.0) if sure >= least else None
            for gap, sure, least, shut, wide in zip(
                gaps.tolist(), seen.tolist(), _MIN_CONFIDENCE, _SHUT, _WIDE_OPEN, strict=True
            )
        )
    )
