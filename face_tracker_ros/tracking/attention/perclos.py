"""PERCLOS: the share of the last minute in which the eyes were closed, of the time in which that was known."""

from collections import deque

WINDOW_S = 60
LEAST_KNOWN_S = 1.0


class Perclos:
    def __init__(self) -> None:
        self._seconds: deque[list[float]] = deque()
        """For each second of the window: its start, and the time known and closed in it."""
        self._known_s = self._closed_s = 0.0

    def update(self, time_s: float, period_s: float, closed: bool | None) -> float | None:
        seconds = self._seconds
        while seconds and time_s - seconds[0][0] > WINDOW_S:
            _, known_s, closed_s = seconds.popleft()
            self._known_s, self._closed_s = self._known_s - known_s, self._closed_s - closed_s
        if closed is not None:
            if not seconds or time_s - seconds[-1][0] >= 1:
                seconds.append([time_s, 0.0, 0.0])
            seconds[-1][1] += period_s
            seconds[-1][2] += period_s * closed
            self._known_s, self._closed_s = self._known_s + period_s, self._closed_s + period_s * closed
        return min(max(self._closed_s / self._known_s, 0.0), 1.0) if self._known_s >= LEAST_KNOWN_S else None
