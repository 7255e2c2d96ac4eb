"""Steadies a still head without lagging a moving one."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from face_tracker_ros.tracking.fitting.patch_search import Fit
from face_tracker_ros.tracking.geometry.head import Head

STILL_S = 0.6
"""The time over which a still head is averaged."""
NOISE_FRAMES = 12
NOISE_SHARES = (0.055, 0.12)
"""How much of a fit's uncertainty changes from frame to frame. The rest is a bias that no filter mends."""
MOTION_NOISES = 5.0


class Steadier:
    """Decides how much of a gap between the measured and the filtered value is motion.

    It measures the noise itself, from second differences, to which steady motion adds nothing. The gain nears 1
    once the gap is a few times that noise, so the filtered value is never further than that from the measured one.
    """

    def __init__(self) -> None:
        self._lag = self._step = self._drift = (0.0, 0.0, 0.0)
        self._noise = 0.0

    def lag(self, gap: Sequence[float], elapsed_s: float, sigma: float) -> float:
        """The share of `gap` to leave open."""
        (x, y, z), (a, b, c), (u, v, w) = gap, self._lag, self._drift
        step = x - a, y - b, z - c
        least, most = NOISE_SHARES[0] * sigma, NOISE_SHARES[1] * sigma
        self._noise += (min(math.dist(step, self._step) / math.sqrt(6), most) - self._noise) / NOISE_FRAMES
        self._noise = min(max(self._noise, least), most)
        self._step, self._drift = step, (0.7 * u + 0.3 * x, 0.7 * v + 0.3 * y, 0.7 * w + 0.3 * z)
        evidence = max(math.hypot(x, y, z), 2 * math.hypot(*self._drift))
        motion = evidence / (MOTION_NOISES * self._noise + 1e-12)
        share = STILL_S / (STILL_S + elapsed_s) / (1 + motion**6)
        self._lag = share * x, share * y, share * z
        return share


class PoseFilter:
    """Filters rotation, bearing and distance apart, since their noises differ tenfold. Landmarks pass unfiltered."""

    def __init__(self) -> None:
        self._last: tuple[Head, float] | None = None
        self._turning, self._bearing, self._distance = Steadier(), Steadier(), Steadier()

    def update(self, fit: Fit, stamp_s: float) -> Fit:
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
        return Fit(head, *fit[1:])

    def _translation(self, head: Head, last: Head, elapsed_s: float, sigma_m: float) -> np.ndarray:
        (x, y, z), (a, b, c) = head.translation.tolist(), last.translation.tolist()
        distance, before = math.hypot(x, y, z), math.hypot(a, b, c)
        ratio = distance / before
        dx, dy, dz = x - ratio * a, y - ratio * b, z - ratio * c
        lag = self._bearing.lag((dx, dy, dz), elapsed_s, sigma_m / 10)
        scale = 1 - self._distance.lag((distance - before, 0, 0), elapsed_s, sigma_m) * (1 - 1 / ratio)
        return np.array(((x - lag * dx) * scale, (y - lag * dy) * scale, (z - lag * dz) * scale))
