"""What every kind of input looks like to the command."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from face_tracker_ros.camera import Camera


class Frame(NamedTuple):
    file: str
    stamp_ns: int
    decode: Callable[[bool], np.ndarray]
    """The pixels, or an InputError. Only an overlay asks for colour, so it cannot change what is tracked."""
    camera: Camera | None = None


@dataclass(frozen=True)
class Source:
    frames: Iterable[Frame]
    count: int | None
    fps: float
    files: Sequence[Path]
    """What is read, and so must not be written."""
    live: bool = False
    rectified: bool = False


def warn(message: str) -> None:
    tqdm.write(f"Warning: {message}", file=sys.stderr)
