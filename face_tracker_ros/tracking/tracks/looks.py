"""What a person has looked like from each side. It tells a few people apart for a few seconds, and no more."""

import math
from typing import NamedTuple

import numpy as np

from face_tracker_ros.model.network import CROP_PX, LOOKS_LENGTH, Graph
from face_tracker_ros.tracking.fitting.fit import Fit
from face_tracker_ros.tracking.geometry.sides import MEMORY, side_of
from face_tracker_ros.tracking.geometry.view import View

# For people who look alike, in one light. `face-tracker validate` shows what they give on held-out portraits.
EVEN_COSINE = 0.83
"""At this likeness, two clear crops from one side are as likely of two people as of one."""
SLOPES = (30.0, 60.0)
"""Of the log ratio, below that and above. A hand or a yawn can lower a likeness, and little but kinship raises it."""
EVEN_COSINE_PER_RAD = 0.3
FADING_PER_RAD = 2.0
"""Crops from different sides say less, either way."""
CLEAR_QUALITY = 0.8
WHITE = 250


class Looks(NamedTuple):
    vector: np.ndarray
    """From the looks network."""
    direction: list[float]
    """The camera's line of sight, in the face frame."""
    clarity: float = 1.0
    """From 0 to 1. A blurred, covered or overexposed face says little about whose it is."""

    @classmethod
    def of(cls, fit: Fit, image: np.ndarray, network: Graph) -> "Looks":
        """From a crop of its own, since the fit's may be a little off."""
        assert fit.evidence
        view = fit.evidence.view
        view = View.facing(view.camera, fit.head, view.size_px, view.span_m)
        (vector,) = network(crop := view.crop(image))
        middle = crop[CROP_PX // 4 : -CROP_PX // 4 : 2, CROP_PX // 4 : -CROP_PX // 4 : 2]
        unclipped = np.count_nonzero(middle < WHITE) / middle.size
        clarity = min(vector.dot(vector) / LOOKS_LENGTH**2, 1) * min(fit.quality / CLEAR_QUALITY, 1) ** 3 * unclipped**2
        return cls(vector, (view.rotation[:, 2] @ fit.head.rotation).tolist(), float(clarity))


class Gallery:
    def __init__(self) -> None:
        self._views: dict[tuple[int, int], tuple[float, Looks]] = {}

    def __bool__(self) -> bool:
        return bool(self._views)

    def log_ratio(self, looks: Looks | None) -> float:
        """How much likelier these looks are this person's than somebody else's. 0 if they cannot tell."""
        if looks is None or not self._views:
            return 0.0
        return max(log_ratio(known, looks) for _, known in self._views.values())

    def learn(self, looks: Looks) -> None:
        view = side_of(looks.direction)
        weight, known = self._views.get(view, (0.0, looks))
        weight = min(weight + looks.clarity, MEMORY)
        vector = known.vector + (looks.vector - known.vector) * (looks.clarity / (weight + 1e-9))
        self._views[view] = weight, Looks(vector, known.direction, max(known.clarity, looks.clarity))


def log_ratio(a: Looks, b: Looks) -> float:
    """How much likelier these are the looks of one person than of two."""
    cosine = a.vector.dot(b.vector) / (math.sqrt(a.vector.dot(a.vector) * b.vector.dot(b.vector)) + 1e-9)
    gap = math.dist(a.direction, b.direction)
    excess = float(cosine) - EVEN_COSINE + EVEN_COSINE_PER_RAD * min(gap, 1)
    return SLOPES[excess > 0] * min(a.clarity, b.clarity) * excess / (1 + FADING_PER_RAD * gap)
