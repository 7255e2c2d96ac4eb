"""Steadies a still head and a fixed gaze, without lagging a glance."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from face_tracker_ros.tracking.features.eyes import Gaze
from face_tracker_ros.tracking.fitting.fit import Fit
from face_tracker_ros.tracking.geometry.head import Head

STILL_S = 0.6
"""The time over which a still head is averaged."""
NOISE_FRAMES = 12
NOISE_SHARES = (0.055, 0.12)
"""How much of a fit's uncertainty changes from frame to frame. The rest is a bias that no filter mends."""
MOTION_NOISES = 5.0
FIXATION_S = 0.2
GAZE_NOISE_SHARES = (0.08, 0.2)


class Steadier:
    """Decides how much of a gap between the measured and the filtered value is motion.

    It measures the noise itself, from second differences, to which steady motion adds nothing. The gain nears 1
    once the gap is a few times that noise, so the filtered value is never further than that from the measured one.
    """

    def __init__(self, still_s: float = STILL_S, noise_shares: tuple[float, float] = NOISE_SHARES) -> None:
        self._still_s, self._noise_shares = still_s, noise_shares
        self._lag = self._step = self._drift = (0.0, 0.0, 0.0)
        self._noise = 0.0

    def lag(self, gap: Sequence[float], elapsed_s: float, sigma: float) -> float:
        """The share of `gap` to leave open."""
        (x, y, z), (a, b, c), (u, v, w) = gap, self._lag, self._drift
        step = x - a, y - b, z - c
        least, most = self._noise_shares[0] * sigma, self._noise_shares[1] * sigma
        self._noise += (min(math.dist(step, self._step) / math.sqrt(6), most) - self._noise) / NOISE_FRAMES
        self._noise = min(max(self._noise, least), most)
        self._step, self._drift = step, (0.7 * u + 0.3 * x, 0.7 * v + 0.3 * y, 0.7 * w + 0.3 * z)
        evidence = max(math.hypot(x, y, z), 2 * math.hypot(*self._drift))
        motion = evidence / (MOTION_NOISES * self._noise + 1e-12)
        share = self._still_s / (self._still_s + elapsed_s) / (1 + motion**6)
        self._lag = share * x, share * y, share * z
        return share


class PoseFilter:
    """Filters rotation, bearing and distance apart, since their noises differ tenfold. Landmarks pass unfiltered."""

    def __init__(self) -> None:
        self._last: tuple[Head, float] | None = None
        self._turning, self._bearing, self._distance = Steadier(), Steadier(), Steadier()

    def update(self, fit: Fit, stamp_s: float) -> Head:
        """Stamps must increase."""
        head = fit.head
        if self._last is not None:
            last, last_s = self._last
            elapsed_s, variances = stamp_s - last_s, fit.covariance.diagonal().tolist()
            turn = cv2.Rodrigues(head.rotation.dot(last.rotation.T))[0].ravel()
            lag = self._turning.lag(turn.tolist(), elapsed_s, math.sqrt(sum(variances[3:])))
            rotation = cv2.Rodrigues(-lag * turn)[0].dot(head.rotation)
            head = Head(rotation, self._translation(head, last, elapsed_s, math.sqrt(sum(variances[:3]))), head.shape)
        self._last = head, stamp_s
        return head

    def _translation(self, head: Head, last: Head, elapsed_s: float, sigma_m: float) -> np.ndarray:
        (x, y, z), (a, b, c) = head.translation.tolist(), last.translation.tolist()
        distance, before = math.hypot(x, y, z), math.hypot(a, b, c)
        ratio = distance / before
        dx, dy, dz = x - ratio * a, y - ratio * b, z - ratio * c
        lag = self._bearing.lag((dx, dy, dz), elapsed_s, sigma_m / 10)
        scale = 1 - self._distance.lag((distance - before, 0, 0), elapsed_s, sigma_m) * (1 - 1 / ratio)
        return np.array(((x - lag * dx) * scale, (y - lag * dy) * scale, (z - lag * dz) * scale))


class GazeFilter:
    """A saccade is many times the noise, so it passes at once."""

    def __init__(self) -> None:
        self._last: tuple[Sequence[float], float] | None = None
        self._steadier = Steadier(FIXATION_S, GAZE_NOISE_SHARES)

    def update(self, gaze: Gaze, stamp_s: float) -> Gaze:
        x, y, z = gaze.direction.tolist()
        if self._last is not None:
            (a, b, c), last_s = self._last
            lag = self._steadier.lag((x - a, y - b, z - c), stamp_s - last_s, math.radians(gaze.error_deg))
            x, y, z = x + lag * (a - x), y + lag * (b - y), z + lag * (c - z)
        length = math.hypot(x, y, z) or 1
        self._last = (x / length, y / length, z / length), stamp_s
        return Gaze(np.array(self._last[0]), gaze.origin, gaze.error_deg)
