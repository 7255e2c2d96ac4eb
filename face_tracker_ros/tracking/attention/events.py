"""Stretches of time in which something holds, and the events that they become."""

from typing import Literal, NamedTuple

from face_tracker_ros.tracking.frame import Frame

Kind = Literal["blink", "closure", "yawn", "away"]

UNKNOWN_GAP_S = 0.15
"""A spell goes on through this long a time in which nothing is known, as under a pulsed lamp."""
MOST_PATIENCE_S = 0.4
"""It also outlasts an interruption of a quarter of its own length, up to this."""


class Event(NamedTuple):
    face_id: int
    kind: Kind
    first_frame: int
    last_frame: int
    start_s: float
    """The first frame's stamp."""
    duration_s: float
    """Up to the end of the last frame."""


class Spell:
    """One stretch at a time."""

    def __init__(self) -> None:
        self.duration_s = 0.0
        """Of the present stretch, or 0."""
        self._first = 0, 0.0, 0.0
        self._last_frame, self._last_s = 0, 0.0

    def update(self, frame: Frame, holds: bool | None) -> bool:
        """`holds` is None where that is not known. Returns whether the stretch is over, and wants `end`."""
        if holds:
            if not self.duration_s:
                self._first = frame.number, frame.stamp_s, frame.time_s - frame.period_s
            self._last_frame, self._last_s, self.duration_s = frame.number, frame.time_s, frame.time_s - self._first[2]
            return False
        patience_s = min(self.duration_s / 4, MOST_PATIENCE_S) + (UNKNOWN_GAP_S if holds is None else 0)
        return self.duration_s > 0 and frame.time_s - self._last_s > patience_s

    def event(self, face_id: int, kind: Kind) -> Event:
        return Event(face_id, kind, self._first[0], self._last_frame, self._first[1], self.duration_s)

    def end(self) -> None:
        self.duration_s = 0.0
