"""What every kind of input looks like, once it is open."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from face_tracker_ros.errors import InputError
from face_tracker_ros.gain import Gain


class RecordedFrame(NamedTuple):
    file: str
    stamp_ns: int
    decode: Callable[[bool, Gain], np.ndarray]
    """The pixels, in colour if asked, or an InputError. Only an overlay asks, so it cannot change what is tracked."""
    info: Any = None
    """A bag's latest `sensor_msgs/CameraInfo`."""
    frame_id: str = ""
    pixel_aspect: float = 1.0
    """The width of a stored pixel over its height. `decode` gives square ones."""
    fault: str = ""
    """What is wrong with a frame that can be decoded all the same."""
    received_ns: int | None = None
    """When a bag's recorder got the image. The stamp may be of another clock."""

    @classmethod
    def unreadable(cls, file: str, stamp_ns: int, cause: str) -> "RecordedFrame":
        return cls(file, stamp_ns, partial(_refuse, cause))


class Gap(NamedTuple):
    """A place where the recording is damaged, and frames may be missing."""

    cause: str
    frames: int = 0
    """How many would have fitted in. The numbers of later frames allow for them."""

    @classmethod
    def of(cls, frames: int) -> "Gap":
        return cls(f"{frames} frames are missing" if frames > 1 else "A frame is missing", frames)


@dataclass(frozen=True)
class Source:
    name: str
    """For messages. It holds no password."""
    frames: Iterable[RecordedFrame | Gap]
    count: int | None
    fps: float
    files: Sequence[Path] = ()
    """What is read, and so must not be written."""
    topic: str = ""
    """Of a bag's images."""
    live: bool = False
    """It cannot be read again, so its results are kept as they come."""
    stop: Callable[[], None] | None = None
    """Ends the frames of a live source, even one that has stalled. A signal handler may call it."""


class Pace:
    """The usual time between frames, which tells how many are missing from a gap."""

    def __init__(self, fps: float) -> None:
        self._steps_ns = deque([1e9 / fps], maxlen=30)

    @property
    def period_ns(self) -> float:
        return sum(self._steps_ns) / len(self._steps_ns)

    def add(self, step_ns: float) -> None:
        if step_ns > 0:
            self._steps_ns.append(step_ns)

    def missing(self, step_ns: float) -> int:
        return max(round(step_ns / self.period_ns) - 1, 0)


def _refuse(cause: str, colour: bool, gain: Gain) -> np.ndarray:
    raise InputError(cause)
