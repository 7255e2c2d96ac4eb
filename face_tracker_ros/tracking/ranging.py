"""A track's distance, against which each new fit is checked.

A fit to the little that shows of a covered face shrinks onto that part. A fit to a face behind a passer-by jumps to
the passer-by. Either looks sound by itself, but no head changes its distance so fast.
"""

import math

import numpy as np

from face_tracker_ros.tracking.fitting.patch_search import Fit
from face_tracker_ros.tracking.frame import Frame

SLACK = 0.14
"""The change in log distance that any fit may make."""
ACCELERATION_M_S2 = 24.0
UNSEEN_SPEED_M_S = 0.4
ENOUGH_SHOWN = 0.35
"""A fit that shows less of the features does not tell its own distance. A profile shows about half."""
SHOWN = (0.25, 0.55)
"""How much a fit shows, over the track's most. Through this range, its distance comes to be believed."""
STEADY = (0.5, 0.8)
"""Likewise its quality over the recent one. A fit that straddles two faces has a sudden fall."""
RECENT_S = 0.2


class Range:
    def __init__(self) -> None:
        self._distance_m = self._clear_m = self._rate = self._most_shown = self._quality = self._time_s = 0.0
        self._screened = False

    def admits(self, distance_m: float, fit: Fit, frame: Frame) -> bool:
        """Whether this fit can be of the same face. After one that is too near, somebody is taken to be in front."""
        if not self._distance_m:
            return True
        coasted = self._rate * frame.step_s
        if distance_m > self._distance_m:
            near_enough = distance_m < self._distance_m * math.exp(max(coasted, 0) + SLACK)
            return near_enough or self._is_clear(shown_share(fit.confidence))
        unseen_s = 0.0 if self._screened else max(frame.time_s - self._time_s - frame.step_s, 0)
        travel_m = ACCELERATION_M_S2 * frame.step_s**2 / 2 + UNSEEN_SPEED_M_S * unseen_s
        nearest_m = min(self._distance_m, self._clear_m) * math.exp(min(coasted, 0) - SLACK) - travel_m
        self._screened |= distance_m < nearest_m
        return distance_m >= nearest_m

    def update(self, distance_m: float, fit: Fit, frame: Frame) -> float:
        """Take in a fit, and give the distance to believe."""
        shown, elapsed_s = shown_share(fit.confidence), frame.time_s - self._time_s
        if self._distance_m:
            belief = min(_ramp(shown / self._most_shown, *SHOWN), _ramp(fit.quality / self._quality, *STEADY))
            change = belief * math.log(distance_m / self._distance_m)
            self._distance_m, self._rate = self._distance_m * math.exp(change), change / elapsed_s
            self._quality += (fit.quality - self._quality) * elapsed_s / (elapsed_s + RECENT_S)
        elif shown >= ENOUGH_SHOWN:
            self._distance_m, self._quality = distance_m, fit.quality
        self._most_shown, self._time_s, self._screened = max(self._most_shown, shown), frame.time_s, False
        if self._is_clear(shown):
            self._clear_m = self._distance_m
        return self._distance_m or distance_m

    def _is_clear(self, shown: float) -> bool:
        return shown >= SHOWN[1] * self._most_shown


def shown_share(confidence: np.ndarray) -> float:
    """Of the brows, eyes, nose and mouth."""
    features = confidence[17:68].tolist()
    return sum(features) / len(features)


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0), 1)
