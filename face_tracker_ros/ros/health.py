"""Watches the frames for what is wrong with them. Times are the machine's own, never /clock's."""

import math
import statistics
import time
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from face_tracker_ros.ros.feed import Feed
from face_tracker_ros.ros.result import Result
from face_tracker_ros.tracking.blindness import blindness
from face_tracker_ros.tracking.face import State

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
_FLOWING_S = 0.25
SILENCE_S = 1.25
FROZEN_S = 1.5
_MAX_GAP_S = 1.0
_LAMP_FRAMES = 4
"""The best of this many frames in a row counts, as a pulsed infrared lamp leaves some of them dark."""
_TOLERATED_LOSS = 0.1

Finding = tuple[bytes, str]


class _Seen(NamedTuple):
    """What one image showed."""

    tracking: bool = False
    faces: int = 0
    quality: float = 0.0


@dataclass
class _Period:
    """The time since the last report."""

    start_s: float = field(default_factory=time.monotonic)
    latencies_s: list[float] = field(default_factory=list)
    gaps_s: list[float] = field(default_factory=list)
    """Between stamps, where the middleware does not number its messages."""
    failures: int = 0
    dropped: int = 0


class Health:
    def __init__(self) -> None:
        self._period = _Period()
        self._arrived_s = self._changed_s = -math.inf
        self._stamp_s = 0.0
        self._number: int | None = None
        self._sample = b""
        self._failure = ""
        self._failing = False
        self._seen = deque([_Seen()], maxlen=_LAMP_FRAMES)
        self._blind: deque[str] = deque(maxlen=_LAMP_FRAMES)
        self._frames = self._dropped = self._failures = 0

    @property
    def flowing(self) -> bool:
        return time.monotonic() - self._arrived_s < _FLOWING_S

    @property
    def silent(self) -> bool:
        return time.monotonic() - self._arrived_s > SILENCE_S

    def arrived(self, stamp_s: float, number: int | None) -> None:
        """`number` is the message's place in its publisher's sequence."""
        if number is None:
            if 0 < stamp_s - self._stamp_s < _MAX_GAP_S:
                self._period.gaps_s.append(stamp_s - self._stamp_s)
        elif self._number is not None:
            self._period.dropped += max(number - self._number - 1, 0)
        self._arrived_s, self._stamp_s, self._number = time.monotonic(), stamp_s, number

    def failed(self, failure: str) -> None:
        self._failure, self._failing = failure, True
        self._failures += 1
        self._period.failures += 1

    def tracked(self, image: np.ndarray, result: Result, received_ns: int) -> None:
        self._period.latencies_s.append((time.time_ns() - received_ns) * 1e-9)
        self._frames += 1
        self._failing = False
        faces = result.faces
        self._seen.append(_Seen(faces[0].state is State.TRACKING, len(faces), faces[0].quality) if faces else _Seen())
        stride = max(image.shape[:2]) // 20 + 1
        sample = image[::stride, ::stride].tobytes()
        if sample != self._sample:
            self._sample, self._changed_s = sample, self._arrived_s
        if faces:
            self._blind.append("")
        elif len(self._period.latencies_s) <= _LAMP_FRAMES:
            self._blind.append(blindness(image))

    def report(self, feed: Feed, now_s: float) -> tuple[list[Finding], list[KeyValue]]:
        """What is so, the worst first, and the figures since the last report. `now_s` is ROS time."""
        period, self._period = self._period, _Period()
        if period.gaps_s:
            shortest = max(min(period.gaps_s), 1e-3)
            period.dropped += sum(max(int(gap / shortest + 0.25) - 1, 0) for gap in period.gaps_s)
        self._dropped += period.dropped
        age_s = now_s - self._stamp_s - (time.monotonic() - self._arrived_s)
        seen = _Seen() if self.silent else max(reversed(self._seen), key=lambda seen: seen[:2])
        values = {
            "image topic": feed.images.offer.topic,
            "reliability": "reliable" if feed.images.offer.reliable else "best effort",
            "rate (Hz)": f"{len(period.latencies_s) / (self._period.start_s - period.start_s):.1f}",
            "latency (ms)": f"{1e3 * statistics.median(period.latencies_s):.2f}" if period.latencies_s else "",
            "image age (ms)": f"{1e3 * age_s:.0f}" if period.latencies_s and self._stamp_s else "",
            "frames": self._frames,
            "dropped frames": self._dropped,
            "undecodable frames": self._failures,
            "faces": seen.faces,
            "quality": f"{seen.quality:.2f}",
        }
        pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        return self._findings(feed, period, seen), pairs

    def _findings(self, feed: Feed, period: _Period, seen: _Seen) -> list[Finding]:
        if self.silent:
            return [(ERROR, f"no images on {feed.images.offer.topic}: {feed.why_silent()}")]
        if self._failing and period.failures >= len(period.latencies_s):
            return [(ERROR, self._failure)]
        findings = [(WARN, self._failure)] if period.failures else []
        if self._blind and all(self._blind):
            findings.append((WARN, self._blind[-1]))
        elif self._arrived_s - self._changed_s > FROZEN_S:
            findings.append((WARN, "frozen camera: the images do not change"))
        if loss := _loss(period, feed.images.offer.reliable):
            findings.append((WARN, loss))
        if uncalibrated := feed.why_uncalibrated():
            findings.append((WARN, f"no calibration: {uncalibrated}"))
        if not seen.faces:
            return [*findings, (OK, "no face")]
        return [*findings, (OK, "tracking") if seen.tracking else (WARN, "fallback")]


def _loss(period: _Period, reliable: bool) -> str:
    """A busy node skips some frames by design. With best effort they also get lost, which the user can mend."""
    share = period.dropped / max(period.dropped + len(period.latencies_s) + period.failures, 1)
    if share <= (0.5 if reliable else _TOLERATED_LOSS):
        return ""
    cause = "they come faster than they are tracked"
    if not reliable:
        cause = f"best effort loses them on the way (give the camera large_images.xml), or {cause}"
    return f"dropping {'most ' * (share > 0.5)}frames: {cause}"
