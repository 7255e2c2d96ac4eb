"""A virtual camera that looks straight at a head, free of lens distortion and off-centre perspective."""

import math
from typing import NamedTuple

import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.tracking.geometry._resample import warp
from face_tracker_ros.tracking.geometry.head import CENTRE_M, Head

_CELLS = 12
"""Only a grid of this many cells a side goes through the lens model. The pixels between are interpolated."""

_STEPS = np.linspace(-0.5, 0.5, _CELLS + 1)
_GRID = np.array([(x, y, 1.0) for y in _STEPS for x in _STEPS])


class View(NamedTuple):
    """A square pinhole camera at the real one's origin."""

    camera: Camera
    rotation: np.ndarray
    """`camera_from_view`."""
    size_px: int
    focal_px: float

    @classmethod
    def facing(cls, camera: Camera, head: Head, size_px: int, span_m: float) -> "View":
        """Centred on the head, `span_m` wide there, and turned so that the head's `apparent_roll` is zero."""
        # Plain floats: NumPy's overhead on vectors of three would cost ten times as much.
        zx, zy, zz = (head.rotation.dot(CENTRE_M) + head.translation).tolist()
        (_, side_x, up_x), (_, side_y, up_y), (_, side_z, up_z) = head.rotation.tolist()
        distance = math.hypot(zx, zy, zz) or 1.0
        zx, zy, zz = zx / distance, zy / distance, zz / distance
        along = side_x * zx + side_y * zy + side_z * zz
        xx = side_x - along * zx + 2 * (zy * up_z - zz * up_y)
        xy = side_y - along * zy + 2 * (zz * up_x - zx * up_z)
        xz = side_z - along * zz + 2 * (zx * up_y - zy * up_x)
        length = math.hypot(xx, xy, xz) or 1.0
        xx, xy, xz = xx / length, xy / length, xz / length
        rotation = np.array((xx, zy * xz - zz * xy, zx, xy, zz * xx - zx * xz, zy, xz, zx * xy - zy * xx, zz))
        return cls(camera, rotation.reshape(3, 3), size_px, size_px * distance / span_m)

    @property
    def source_px_per_px(self) -> float:
        """How many pixels of the image one pixel of the crop spans."""
        return _scale(self._grid(), self.size_px)

    def crop(self, image: np.ndarray) -> np.ndarray:
        """What this view sees of a grey or BGR image: grey, anti-aliased, and black outside the image."""
        grid = self._grid()
        return warp(image, grid, _CELLS, self.size_px, _scale(grid, self.size_px))

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixels of the crop, for points in the view's frame."""
        return points[..., :2] * (self.focal_px / points[..., 2:]) + (self.size_px - 1) / 2

    def from_camera(self, head: Head) -> Head:
        return Head(self.rotation.T.dot(head.rotation), head.translation.dot(self.rotation), head.shape)

    def to_camera(self, head: Head) -> Head:
        return Head(self.rotation.dot(head.rotation), self.rotation.dot(head.translation), head.shape)

    def _grid(self) -> np.ndarray:
        axes = self.rotation.T.copy()
        axes[2] *= self.focal_px / (self.size_px - 1)
        return self.camera.project(_GRID.dot(axes))


def _scale(grid: np.ndarray, size_px: int) -> float:
    """Image pixels per crop pixel, along the diagonals of the grid's two central cells."""
    middle, row = len(grid) // 2, _CELLS + 1
    falling = math.dist(grid[middle - row - 1].tolist(), grid[middle + row + 1].tolist())
    rising = math.dist(grid[middle + row - 1].tolist(), grid[middle - row + 1].tolist())
    return (falling + rising) * _CELLS / (4 * math.sqrt(2) * (size_px - 1))
