"""Finds the blinks that no frame shows as closed eyes: those that are partial, blurred, or between two frames."""

import math

from face_tracker_ros.tracking.attention.events import Event, Spell
from face_tracker_ros.tracking.features.eyes import Eyes
from face_tracker_ros.tracking.frame import Frame

USUAL_S = 0.3
"""The time over which a person's usual logit of closed eyes, and its noise, are averaged."""
LEAST_RISE = 2.5
RISE_NOISES = 2.5
MOST_GAP_SHARE = 0.75
"""Of the usual gap between the lids. A dark or shaken frame also raises the logit, but leaves the lids apart."""
LONGEST_S = 0.6
"""Lids that stay low for longer are looking down, or smiling."""


class PartialBlinks:
    def __init__(self) -> None:
        self._dip, self._partial = Spell(), True
        self._usual: float | None = None
        self._noise = self._peak = self._usual_gap_px = 0.0
        self._least_gap_px = math.inf

    def update(self, frame: Frame, face_id: int, eyes: Eyes, closed: bool | None) -> list[Event]:
        """The blink that has just ended, if any. One in which the eyes were `closed` is counted elsewhere."""
        dip, usual, closed_logit, low = self._dip, self._usual, eyes.closed_logit, None
        if closed_logit is not None:
            rise = 0.0 if usual is None else closed_logit - usual
            self._peak = max(self._peak, rise) if dip.duration_s else rise
            low = rise > (self._peak / 2 if dip.duration_s else LEAST_RISE + RISE_NOISES * self._noise)
            if dip.duration_s and not low:  # The next blink may come before the lids are all the way up.
                self._usual = closed_logit
            elif not (closed or (low and dip.duration_s < LONGEST_S)):
                share = 1 - math.exp(-frame.period_s / USUAL_S)
                self._usual = closed_logit - (1 - share) * max(rise, -LEAST_RISE / 2)
                self._usual_gap_px += (1 if usual is None else share) * (eyes.gap_px - self._usual_gap_px)
                self._noise += share * (min(max(rise, 0), LEAST_RISE / 2) - self._noise)
        if not (low or dip.duration_s):
            return []
        self._partial &= not closed
        if low:
            self._least_gap_px = min(self._least_gap_px, eyes.gap_px)
        if not dip.update(frame, low):
            return []
        fell = self._least_gap_px < MOST_GAP_SHARE * self._usual_gap_px
        blinked = self._partial and fell and low is False and dip.duration_s <= LONGEST_S
        blinks = [dip.event(face_id, "blink")] * blinked
        dip.end()
        self._partial, self._least_gap_px = True, math.inf
        return blinks
