"""One checked image, with its camera and its place on a clock that only runs forwards."""

import math
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.config import MAX_SIDE_PX
from face_tracker_ros.errors import InputError

MAX_STEP_S = 1.0
"""A longer gap between stamps is a jump."""
MIN_STEP_S = 1e-4
"""A shorter one is a repeated stamp."""
LONGEST_STEP_S = 3600.0
"""Longer than anything is remembered. The clock would lose its precision over a leap of years."""
USUAL_STEP_S = 1 / 30
LEAST_ASSUMED_STEP_S = 1 / 120


class Frame(NamedTuple):
    image: np.ndarray
    camera: Camera
    time_s: float
    """Advances by `step_s` on every frame, whatever the stamps do."""
    step_s: float
    jumped: bool
    """This frame does not follow on from the last: it is the first, time has jumped, or the camera has changed."""
    rewound: bool
    """Its stamp is earlier than the last, so nobody knows how much time has passed."""
    stamp_s: float
    number: int
    period_s: float
    """The time for which this frame stands: its step, unless that was a gap."""
    last_camera: Camera


class Frames:
    """Makes a stream's frames. Where stamps repeat, as zero stamps do, the last rate seen is taken to go on."""

    def __init__(self) -> None:
        self.camera: Camera | None = None
        self._broken, self._number = True, -1
        self._stamp_s = math.nan
        self.time_s = 0.0
        self._step_s = USUAL_STEP_S

    def jump(self) -> None:
        """Treat the next frame as a jump."""
        self._broken = True

    def next(
        self, image: np.ndarray, stamp_s: float, camera: Camera | None, fov_deg: float, number: int | None
    ) -> Frame:
        image = _checked(image)
        if not isinstance(stamp_s, (float, Real)) or not math.isfinite(stamp_s):
            raise InputError(f"The stamp must be a finite number of seconds, not {stamp_s!r:.80}")
        if camera is not None and not isinstance(camera, Camera):
            raise InputError(f"The camera must be a Camera, as from Camera.from_yaml(path), not {camera!r:.80}")
        height, width = image.shape[:2]
        camera = camera.for_image(width, height) if camera else _default_camera(width, height, fov_deg)
        step_s = float(stamp_s) - self._stamp_s
        rewound, other_camera = step_s <= -MIN_STEP_S, camera is not self.camera and camera != self.camera
        jumped = self._broken or rewound or step_s > MAX_STEP_S or other_camera
        if MIN_STEP_S <= step_s <= MAX_STEP_S:
            self._step_s = step_s
        step_s = min(step_s, LONGEST_STEP_S) if step_s >= MIN_STEP_S else max(self._step_s, LEAST_ASSUMED_STEP_S)
        self.time_s += step_s
        self._number = self._number + 1 if number is None else number
        period_s, last_camera = step_s if step_s <= MAX_STEP_S else self._step_s, self.camera or camera
        frame = Frame(
            image, camera, self.time_s, step_s, jumped, rewound, float(stamp_s), self._number, period_s, last_camera
        )
        self.camera, self._stamp_s, self._broken = camera, float(stamp_s), False
        return frame


_default_camera = lru_cache(maxsize=8)(Camera.default)


def _checked(image: np.ndarray) -> np.ndarray:
    """The image as grey or BGR, without a copy."""
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8:
        kind = f"an array of {image.dtype}" if isinstance(image, np.ndarray) else type(image).__name__
        raise InputError(f"The image must be a NumPy array of uint8, not {kind}")
    shape = image.shape
    if len(shape) < 2 or shape[2:] not in ((), (3,), (1,), (4,)) or not image.size:
        raise InputError(f"The image must be grey (height, width) or BGR (height, width, 3), not of shape {shape}")
    if max(shape) > MAX_SIDE_PX:
        raise InputError(f"The image has {shape[1]}x{shape[0]} pixels, and the limit is {MAX_SIDE_PX} a side")
    if shape[2:] == (1,):
        return image[:, :, 0]
    return image[:, :, :3] if shape[2:] == (4,) else image
