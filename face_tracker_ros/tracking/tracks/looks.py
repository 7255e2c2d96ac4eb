"""What a person has looked like from each side. It tells a few people apart for a few seconds, and no more."""

import math
from typing import NamedTuple

import numpy as np

from face_tracker_ros.model.network import Graph
from face_tracker_ros.tracking.fitting.fit import Fit

VIEW_STEP = 0.35
"""Lines of sight that differ by this much, in radians, count as separate views."""
MEMORY = 8
"""Each view is a mean of about this many looks."""

# For people who look alike, in one light. `face-tracker validate` shows what they give on held-out portraits.
EVEN_COSINE = 0.86
"""At this likeness, two clear crops from one side are as likely of two people as of one."""
SLOPES = (30.0, 60.0)
"""Of the log ratio, below that and above. A hand or a yawn can lower a likeness, and little but kinship raises it."""
EVEN_COSINE_PER_RAD = 0.34
FADING_PER_RAD = 3.0
"""Crops from different sides say less, either way."""
CLEAR_LENGTH = 55.0


class Looks(NamedTuple):
    vector: np.ndarray
    """From the looks network. The longer, the surer."""
    direction: list[float]
    """The camera's line of sight, in the face frame."""

    @classmethod
    def of(cls, fit: Fit, network: Graph) -> "Looks":
        assert fit.evidence
        view, crop = fit.evidence[:2]
        return cls(network(crop)[0], (view.rotation[:, 2] @ fit.head.rotation).tolist())


class Gallery:
    def __init__(self) -> None:
        self._views: dict[tuple[int, int], tuple[int, Looks]] = {}

    def log_ratio(self, looks: Looks | None) -> float:
        """How much likelier these looks are this person's than somebody else's. 0 if they cannot tell."""
        if looks is None or not self._views:
            return 0.0
        return max(log_ratio(known, looks) for _, known in self._views.values())

    def learn(self, looks: Looks) -> None:
        view = round(looks.direction[1] / VIEW_STEP), round(looks.direction[2] / VIEW_STEP)
        count, known = self._views.get(view, (0, looks))
        vector = known.vector + (looks.vector - known.vector) / min(count + 1, MEMORY)
        self._views[view] = count + 1, known._replace(vector=vector)


def log_ratio(a: Looks, b: Looks) -> float:
    """How much likelier these are the looks of one person than of two."""
    lengths = math.sqrt(a.vector.dot(a.vector)) + 1e-6, math.sqrt(b.vector.dot(b.vector)) + 1e-6
    cosine, gap = a.vector.dot(b.vector) / (lengths[0] * lengths[1]), math.dist(a.direction, b.direction)
    clarity = min(min(lengths) / CLEAR_LENGTH, 1) ** 2
    excess = float(cosine) - EVEN_COSINE + EVEN_COSINE_PER_RAD * gap
    return SLOPES[excess > 0] * clarity * excess / (1 + FADING_PER_RAD * gap)
