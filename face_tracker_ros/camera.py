"""The camera model of REP-104: from points in the optical frame to pixels, and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from face_tracker_ros._lens import Lens
from face_tracker_ros.calibration_file import read_info
from face_tracker_ros.errors import InputError

_COEFFICIENTS = {"plumb_bob": 8, "rational_polynomial": 8, "equidistant": 4, "fisheye": 4}
_ASPECT_TOLERANCE = 0.02


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels, with (0, 0) at the centre of the top-left pixel. A size of 0 fits any image."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    """In OpenCV's order: k1 k2 p1 p2 k3 k4 k5 k6, or k1 k2 k3 k4 for a fisheye."""
    fisheye: bool = False
    assumed: bool = False
    """True for the default view, which stands in for a calibration."""
    _lens: Lens = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not (self.fx > 1e-3 and self.fy > 1e-3):
            raise InputError(f"The camera's focal lengths must be positive, not {self.fx:g} and {self.fy:g}")
        if not math.hypot(self.fx, self.fy, self.cx, self.cy, *self.distortion) < 1e12:
            raise InputError("The camera's calibration holds a value that is absurdly large or not finite")
        object.__setattr__(self, "_lens", Lens(self.fx, self.fy, self.cx, self.cy, self.distortion, self.fisheye))

    @classmethod
    def default(cls, width: int, height: int, fov_deg: float = 60.0) -> "Camera":
        """An ideal pinhole that sees `fov_deg` along the image's longer side."""
        if not 0 < fov_deg < 180:
            raise InputError(f"The field of view must be between 0 and 180 degrees, not {fov_deg:g}")
        focal_px = max(width, height) / 2 / math.tan(math.radians(fov_deg) / 2)
        return cls(width, height, focal_px, focal_px, (width - 1) / 2, (height - 1) / 2, assumed=True)

    @classmethod
    def from_info(cls, info: Any, rectified: bool = False) -> "Camera | None":
        """The camera of a `sensor_msgs/CameraInfo`'s images, or None if it is uncalibrated."""
        camera = _calibrated(info.width, info.height, info.k, info.p, info.distortion_model, info.d, rectified)
        roi = info.roi
        return camera and camera._window(
            roi.x_offset, roi.y_offset, roi.width, roi.height, info.binning_x or 1, info.binning_y or 1
        )

    @classmethod
    def from_yaml(cls, path: str | Path, rectified: bool = False) -> "Camera":
        """Read a calibration file of ROS, OpenCV or Kalibr."""
        try:
            camera = cls.from_info(read_info(Path(path)), rectified)
            if camera is None:
                raise InputError("its camera matrix is all zeros, which means that the camera is not calibrated")
        except InputError as error:
            raise InputError(f"Cannot use the calibration file {path}: {error}") from error
        return camera

    @property
    def focal_px(self) -> float:
        return math.sqrt(self.fx * self.fy)

    def for_image(self, width: int, height: int) -> "Camera":
        """This camera for images of another size. Another shape is refused: it could be a crop or a stretch."""
        return self if width == self.width and height == self.height else _resized(self, width, height)

    def widened(self, factor: float) -> "Camera":
        """This camera for its images once they are stretched sideways."""
        return self._window(0, 0, 0, 0, 1 / factor, 1)

    def project(self, points: ArrayLike) -> np.ndarray:
        """The pixels (n, 2) of points (n, 3). What the lens cannot see lands outside the image."""
        points = np.asarray(points, float)
        pixels = np.empty((len(points), 2))
        self._lens.project(points, pixels)
        return pixels

    def rays(self, pixels: ArrayLike) -> np.ndarray:
        """The unit vectors (n, 3) along which pixels (n, 2) look."""
        pixels = np.asarray(pixels, float)
        rays = np.empty((len(pixels), 3))
        self._lens.rays(pixels, rays)
        return rays

    def _window(self, left: int, top: int, width: int, height: int, step_x: float, step_y: float) -> "Camera":
        """The camera of a region, one of whose pixels covers `step_x` by `step_y` of these. 0 means the full size."""
        return replace(
            self,
            width=int((width or self.width) / step_x + 1e-6),
            height=int((height or self.height) / step_y + 1e-6),
            fx=self.fx / step_x,
            fy=self.fy / step_y,
            cx=(self.cx - left + 0.5) / step_x - 0.5,
            cy=(self.cy - top + 0.5) / step_y - 0.5,
        )


@lru_cache(maxsize=8)
def _resized(camera: Camera, width: int, height: int) -> Camera:
    if not (camera.width and camera.height):
        return replace(camera, width=width, height=height)
    if not math.isclose(camera.width * height, camera.height * width, rel_tol=_ASPECT_TOLERANCE) or not width:
        raise InputError(
            f"The calibration is for {camera.width}x{camera.height} pixels, and the image has another shape, "
            f"{width}x{height}. Calibrate the camera in this mode"
        )
    return camera._window(0, 0, 0, 0, camera.width / width, camera.height / height)


def _calibrated(
    width: int, height: int, k: Sequence[float], p: Sequence[float], model: str, d: Sequence[float], rectified: bool
) -> Camera | None:
    """K and D describe the raw image, P the rectified one. A driver that fills in only one matrix means it for both."""
    if len(k) != 9 or len(p) != 12:
        raise InputError(f"The camera and projection matrices must have 9 and 12 values, not {len(k)} and {len(p)}")
    if p[0] and (rectified or not k[0]):
        return Camera(int(width), int(height), float(p[0]), float(p[5]), float(p[2]), float(p[6]))
    if not k[0]:
        return None
    if k[6] or k[7]:
        raise InputError("The camera matrix must be given row by row, and end in 0, 0, 1")
    distortion = [] if rectified else [float(value) for value in d]
    while distortion and distortion[-1] == 0:
        distortion.pop()
    if distortion and model not in _COEFFICIENTS:
        raise InputError(f"The distortion model '{model}' is none of plumb_bob, rational_polynomial and equidistant")
    if len(distortion) > _COEFFICIENTS.get(model, 0):
        raise InputError(f"The distortion model '{model}' cannot have {len(distortion)} coefficients")
    fisheye = _COEFFICIENTS.get(model) == 4 and not rectified
    intrinsics = float(k[0]), float(k[4]), float(k[2]), float(k[5])
    return Camera(int(width), int(height), *intrinsics, tuple(distortion), fisheye)
