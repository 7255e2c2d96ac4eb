"""Gathers damaged frames and gaps into stretches, each of which gets one message."""

from dataclasses import dataclass

from face_tracker_ros.errors import log

_MOST_MESSAGES = 10


@dataclass
class Damage:
    """A stretch of a recording. A stamp is None at the recording's start or end."""

    file: str
    start_ns: int | None
    end_ns: int | None
    """The stamp of the next sound frame."""
    causes: list[str]

    def __str__(self) -> str:
        start = "its start" if self.start_ns is None else f"{self.start_ns / 1e9:.3f} s"
        end = "its end" if self.end_ns is None else f"{self.end_ns / 1e9:.3f} s"
        return f"{self.file} is damaged from {start} to {end}. {'. '.join(self.causes)}"


class DamageLog:
    def __init__(self) -> None:
        self.stretches: list[Damage] = []
        self._open: Damage | None = None

    def damaged(self, file: str, stamp_ns: int | None, cause: str) -> None:
        if self._open is None:
            self._open = Damage(file, stamp_ns, None, [])
            self.stretches.append(self._open)
        if cause not in self._open.causes and len(self._open.causes) < 3:
            self._open.causes.append(cause)

    def ended(self, stamp_ns: int | None) -> None:
        """A sound frame has come, or with None the recording's end."""
        if self._open is None:
            return
        self._open.end_ns = stamp_ns
        if len(self.stretches) <= _MOST_MESSAGES:
            log.warning("%s", self._open)
        elif len(self.stretches) == _MOST_MESSAGES + 1:
            log.warning("There is more damage, which is not listed")
        self._open = None
