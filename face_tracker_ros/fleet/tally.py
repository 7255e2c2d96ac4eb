"""Sums up one recording: its figures, and where in it the trouble lies."""

from array import array
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from face_tracker_ros import State
from face_tracker_ros.recordings.reading import DecodedFrame
from face_tracker_ros.recordings.writers.columns import state_of
from face_tracker_ros.recordings.writers.events import EventList
from face_tracker_ros.tracking.findings import Findings

_SLICES = 200
_WORST = 3
_LEAST_WORST_S = 0.5
_LONGEST_PAUSE_S = 3600
"""A longer step between stamps is taken for a clock that was set."""


class Tally(EventList):
    def __init__(self, fps: float) -> None:
        super().__init__()
        self._period_s = 1 / fps
        self._numbers, self._stamps_s, self._tracked = array("q"), array("d"), array("b")

    def write(self, frame: DecodedFrame, found: Findings | None) -> None:
        super().write(frame, found)
        self._numbers.append(frame.number)
        self._stamps_s.append(frame.stamp_ns / 10**9)
        self._tracked.append(state_of(found) == State.TRACKING)

    def __len__(self) -> int:
        return len(self._numbers)

    def figures(self) -> dict[str, Any]:
        """Fields of a `Row`, once this is closed."""
        edges_s, troubles = self._edges_s(), self._troubles()
        counts = Counter(event.kind for event in self.events)
        stretches = [(kind, *span) for kind, holds in troubles.items() for span in _stretches(holds, edges_s)]
        return {
            "frames": len(self),
            "duration_s": round(float(edges_s[-1]), 3),
            "tracked_pct": _percent(np.asarray(self._tracked)),
            "blinks": counts["blink"],
            "closures": counts["closure"],
            "yawns": counts["yawn"],
            "away_s": self._seconds("away"),
            "closed_s": self._seconds("closure"),
            "trouble_pct": _percent(np.any(list(troubles.values()), axis=0)),
            "lanes": {kind: _lane(holds, edges_s) for kind, holds in troubles.items()},
            "worst": sorted(stretches, key=lambda stretch: -stretch[2])[:_WORST],
        }

    def _seconds(self, kind: str) -> float:
        return round(sum((event.duration_s for event in self.events if event.kind == kind), 0.0), 3)

    def _edges_s(self) -> np.ndarray:
        """When each frame begins, from 0, and when the last ends. Where the stamps break, one usual period passes."""
        steps_s = np.diff(self._stamps_s, append=np.nan)
        sound = (steps_s > 0) & (steps_s <= _LONGEST_PAUSE_S)
        steps_s[~sound] = np.median(steps_s[sound]) if sound.any() else self._period_s
        return np.concatenate([[0], steps_s.cumsum()])

    def _troubles(self) -> dict[str, np.ndarray]:
        """Whether each kind holds in each frame."""
        numbers = np.asarray(self._numbers)
        troubles = {kind: np.zeros(len(self), bool) for kind in ("closure", "away")}
        for event in self.events:
            if event.kind in troubles:
                first, end = numbers.searchsorted([event.first_frame, event.last_frame + 1])
                troubles[event.kind][first:end] = True
        return troubles | {"untracked": np.asarray(self._tracked) == 0}


def _percent(holds: np.ndarray) -> float:
    return round(100 * float(holds.mean()), 2)


def _lane(holds: np.ndarray, edges_s: np.ndarray) -> str:
    """Rounded up, so that a second of trouble in an hour still shows."""
    so_far_s = np.concatenate([[0], (holds * np.diff(edges_s)).cumsum()])
    slices_s = np.diff(np.interp(np.linspace(0, edges_s[-1], _SLICES + 1), edges_s, so_far_s))
    return "".join(map(str, np.ceil(9 * slices_s * _SLICES / edges_s[-1] - 1e-6).astype(int).tolist()))


def _stretches(holds: np.ndarray, edges_s: np.ndarray) -> Iterator[tuple[float, float]]:
    changes = np.flatnonzero(np.diff(holds, prepend=False, append=False))
    for start_s, end_s in edges_s[changes].reshape(-1, 2).tolist():
        if end_s - start_s >= _LEAST_WORST_S:
            yield round(start_s, 3), round(end_s - start_s, 3)
