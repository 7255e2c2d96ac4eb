"""Finds the blinks that no frame shows as closed eyes: those that are partial, blurred, or between two frames."""

import math

from face_tracker_ros.tracking.attention.events import Event, Spell
from face_tracker_ros.tracking.frame import Frame

USUAL_S = 0.3
"""The time over which a person's usual logit of closed eyes, and its noise, are averaged."""
LEAST_RISE = 2.5
RISE_NOISES = 2.5
LONGEST_S = 0.6
"""Lids that stay low for longer are looking down, or smiling."""


class PartialBlinks:
    def __init__(self) -> None:
        self._dip, self._partial = Spell(), True
        self._usual: float | None = None
        self._noise = self._peak = 0.0

    def update(self, frame: Frame, face_id: int, closed_logit: float | None, closed: bool | None) -> list[Event]:
        """The blink that has just ended, if any. One in which the eyes were `closed` is counted elsewhere."""
        dip, usual, low = self._dip, self._usual, None
        if closed_logit is not None:
            rise = 0.0 if usual is None else closed_logit - usual
            self._peak = max(self._peak, rise) if dip.duration_s else 0.0
            low = rise > max(LEAST_RISE + RISE_NOISES * self._noise, self._peak / 2)
            if dip.duration_s and not low:  # The next blink may come before the lids are all the way up.
                self._usual = closed_logit
            elif not (closed or (low and dip.duration_s < LONGEST_S)):
                share = 1 - math.exp(-frame.period_s / USUAL_S)
                self._usual = closed_logit - (1 - share) * max(rise, -LEAST_RISE / 2)
                self._noise += share * (min(max(rise, 0), LEAST_RISE / 2) - self._noise)
        if not (low or dip.duration_s):
            return []
        self._partial &= not closed
        if not dip.update(frame, low):
            return []
        blinks = [dip.event(face_id, "blink")] * (self._partial and low is False and dip.duration_s <= LONGEST_S)
        dip.end()
        self._partial = True
        return blinks
