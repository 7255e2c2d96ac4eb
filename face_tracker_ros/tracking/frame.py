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
USUAL_STEP_S = 1 / 30
LEAST_ASSUMED_STEP_S = 1 / 120


class Frame(NamedTuple):
    image: np.ndarray
    camera: Camera
    time_s: float
    """Advances by `step_s` on every frame, whatever the stamps do."""
    step_s: float
    jumped: bool
    """Nothing links this frame to the last: it is the first, time has jumped, or the camera has changed."""
    last_camera: Camera


class Frames:
    """Makes a stream's frames. Where stamps repeat, as zero stamps do, the last rate seen is taken to go on."""

    def __init__(self) -> None:
        self._camera: Camera | None = None
        self._stamp_s = math.inf
        self._time_s = 0.0
        self._step_s = USUAL_STEP_S

    def jump(self) -> None:
        """Treat the next frame as a jump."""
        self._stamp_s = math.inf

    def next(self, image: np.ndarray, stamp_s: float, camera: Camera | None, fov_deg: float) -> Frame:
        image = _checked(image)
        if not isinstance(stamp_s, (float, Real)) or not math.isfinite(stamp_s):
            raise InputError(f"The stamp must be a finite number of seconds, not {stamp_s!r:.80}")
        if camera is not None and not isinstance(camera, Camera):
            raise InputError(f"The camera must be a Camera, as from Camera.from_yaml(path), not {camera!r:.80}")
        height, width = image.shape[:2]
        camera = camera.for_image(width, height) if camera else _default_camera(width, height, fov_deg)
        step_s = float(stamp_s) - self._stamp_s
        jumped = not -MIN_STEP_S < step_s <= MAX_STEP_S or (camera is not self._camera and camera != self._camera)
        self._step_s = max(self._step_s, LEAST_ASSUMED_STEP_S) if jumped or step_s < MIN_STEP_S else step_s
        self._time_s += self._step_s
        frame = Frame(image, camera, self._time_s, self._step_s, jumped, self._camera or camera)
        self._camera, self._stamp_s = camera, float(stamp_s)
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
