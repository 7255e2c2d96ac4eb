"""Where a head is, and where it will be: a Kalman filter on its bearing and on the log of its distance."""

import math
from typing import NamedTuple

from face_tracker_ros.tracking.geometry.head import Point

SPEED_M_S = 0.35
"""The usual speed of a head along each axis."""
COAST_S = 0.4
"""How long it usually keeps that speed, and so how long a lost head is looked for where it should be."""
RANGE_M, RANGE_RAD = 0.28, 0.35
"""A head that has been out of sight for long is usually still this near. Under a wrong lens, the angle holds."""
TAIL = 4
"""Surprises follow Student's t with this many degrees of freedom, since heads jerk."""
NEWCOMER_SPAN = 2.0
"""A newcomer could be anywhere in a square radian of view, and within this much of log distance."""
MOST_LOG_RATIO = 4.0
"""The most that a bearing says for a head, or a place against it. A fit that starts at the prediction ends near it."""
LOG_RATIO_AFTER_GAP = 2.5
"""The most that it says either way once the head has been lost. Newcomers sit down in the same seats."""
GAP_S = 0.1
"""A head that is missed for no longer, as under a pulsed lamp, has not been lost."""

_LOG_PEAKS = [math.lgamma((TAIL + n) / 2) - math.lgamma(TAIL / 2) - n / 2 * math.log(TAIL * math.pi) for n in range(3)]


class Place(NamedTuple):
    """A head's centre as the camera sees it, in radians to the right and down, with its doubt."""

    azimuth: float
    elevation: float
    log_distance: float
    bearing_variance: float = 0.0
    distance_variance: float = 0.0

    @classmethod
    def of(cls, centre: Point, across_m2: float = 0.0, along_m2: float = 0.0) -> "Place":
        """From a point, and its variances across and along the line of sight."""
        x, y, z = centre
        square = x * x + y * y + z * z or 1e-9
        angles = math.atan2(x, z), math.atan2(y, math.hypot(x, z))
        return cls(*angles, math.log(square) / 2, across_m2 / square, along_m2 / square)


class _Spread:
    """The covariance of one coordinate and its rate."""

    __slots__ = ("cross", "place", "rate")

    def __init__(self, variance: float, rate_variance: float) -> None:
        self.place, self.cross, self.rate = variance, 0.0, rate_variance

    def predict(self, step_s: float, kept: float, rate_variance: float, most: float) -> None:
        """The rate is an Ornstein-Uhlenbeck process, of which the share `kept` is left after the step."""
        reach = COAST_S * (1 - kept)
        wander = rate_variance * COAST_S * max(2 * step_s - reach * (3 - kept), 0)
        self.place += reach * (2 * self.cross + reach * self.rate) + wander
        self.cross = kept * (self.cross + reach * self.rate) + rate_variance * reach * (1 - kept)
        self.rate = kept * kept * (self.rate - rate_variance) + rate_variance
        if self.place > most:
            self.place, self.cross = most, self.cross * math.sqrt(most / self.place)

    def update(self, noise: float) -> tuple[float, float]:
        """Returns the gains of the coordinate and of its rate."""
        gain, rate_gain = self.place / (self.place + noise), self.cross / (self.place + noise)
        self.place, self.cross, self.rate = (
            (1 - gain) * self.place,
            (1 - gain) * self.cross,
            self.rate - rate_gain * self.cross,
        )
        return gain, rate_gain


class Motion:
    def __init__(self, place: Place) -> None:
        self._mean, self._rate = [*place[:3]], [0.0, 0.0, 0.0]
        self._unseen_s = self._step_s = 0.0
        rate_variance = (SPEED_M_S / math.exp(place.log_distance)) ** 2
        self._bearing = _Spread(place.bearing_variance, rate_variance)
        self._distance = _Spread(place.distance_variance, rate_variance)

    @property
    def centre(self) -> Point:
        azimuth, elevation, log_distance = self._mean
        distance = math.exp(log_distance)
        level = distance * math.cos(elevation)
        return level * math.sin(azimuth), distance * math.sin(elevation), level * math.cos(azimuth)

    @property
    def unbroken(self) -> bool:
        """Whether the head was seen in the last frame, or as good as."""
        return self._unseen_s <= max(GAP_S, self._step_s) + 1e-6

    def predict(self, step_s: float, turn: Place) -> None:
        """`turn` is what the camera's own turning has added to every bearing."""
        (a, b, c), (u, v, w), kept = self._mean, self._rate, math.exp(-step_s / COAST_S)
        reach, per_m2 = COAST_S * (1 - kept), math.exp(-2 * c)
        self._mean = [a + reach * u + turn.azimuth, b + reach * v + turn.elevation, c + reach * w]
        self._rate = [kept * u, kept * v, kept * w]
        self._unseen_s, self._step_s = self._unseen_s + step_s, step_s
        self._bearing.place += turn.bearing_variance
        for spread in (self._bearing, self._distance):
            spread.predict(step_s, kept, SPEED_M_S**2 * per_m2, min(RANGE_M**2 * per_m2, RANGE_RAD**2))

    def log_ratio(self, place: Place) -> float:
        """How much likelier this head is at `place` than a newcomer is."""
        a, b, c = self._mean
        across, along = self._bearing.place + place.bearing_variance, self._distance.place + place.distance_variance
        by_bearing = _log_density((place[0] - a) ** 2 + (place[1] - b) ** 2, across, 2)
        ratio = min(by_bearing, MOST_LOG_RATIO) + _log_density((place[2] - c) ** 2, along, 1) + math.log(NEWCOMER_SPAN)
        if self.unbroken:
            return max(ratio, -MOST_LOG_RATIO)
        return min(max(ratio, -LOG_RATIO_AFTER_GAP), LOG_RATIO_AFTER_GAP)

    def update(self, place: Place) -> None:
        if self.log_ratio(place) <= -LOG_RATIO_AFTER_GAP:  # Only its looks vouch for it. No speed carried it there.
            Motion.__init__(self, place)
            return
        self._unseen_s = 0.0
        across, along = self._bearing.update(place.bearing_variance), self._distance.update(place.distance_variance)
        for axis, (gain, rate_gain) in enumerate((across, across, along)):
            surprise = place[axis] - self._mean[axis]
            self._mean[axis] += gain * surprise
            self._rate[axis] += rate_gain * surprise


def _log_density(square: float, variance: float, axes: int) -> float:
    """Of Student's t, at this squared distance from its centre."""
    return _LOG_PEAKS[axes] - axes / 2 * math.log(variance) - (TAIL + axes) / 2 * math.log1p(square / variance / TAIL)
