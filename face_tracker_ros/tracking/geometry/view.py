"""A virtual camera that looks straight at a head, free of lens distortion and off-centre perspective."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.tracking.geometry._axes import upright_axes
from face_tracker_ros.tracking.geometry._resample import source_scale, warp
from face_tracker_ros.tracking.geometry.head import Head

_CELLS = 12
"""Only a grid of this many cells a side goes through the lens model. The pixels between are interpolated."""

_STEPS = np.linspace(-0.5, 0.5, _CELLS + 1)
_GRID = np.array([(x, y, 1.0) for y in _STEPS for x in _STEPS])


@dataclass(eq=False)
class View:
    """A square pinhole camera at the real one's origin."""

    camera: Camera
    rotation: np.ndarray
    """`camera_from_view`."""
    size_px: int
    focal_px: float
    span_m: float
    """How much of the head that it was aimed at it spans."""

    @classmethod
    def facing(cls, camera: Camera, head: Head, size_px: int, span_m: float) -> "View":
        """Centred on the head, `span_m` wide there, and turned so that the head is upright."""
        centre = head.centre
        return cls(
            camera, upright_axes(head.rotation, centre), size_px, size_px * (math.hypot(*centre) or 1) / span_m, span_m
        )

    @property
    def source_px_per_px(self) -> float:
        """How many pixels of the image one pixel of the crop spans."""
        return source_scale(self._grid, _CELLS, self.size_px)

    def crop(self, image: np.ndarray) -> np.ndarray:
        """What this view sees of a grey or BGR image: grey, anti-aliased, and black outside the image."""
        return warp(image, self._grid, _CELLS, self.size_px, self.size_px)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixels of the crop, for points in the view's frame."""
        return points[..., :2] * (self.focal_px / points[..., 2:]) + (self.size_px - 1) / 2

    def from_camera(self, head: Head) -> Head:
        return Head(self.rotation.T.dot(head.rotation), head.translation.dot(self.rotation), head.shape)

    def to_camera(self, head: Head) -> Head:
        return Head(self.rotation.dot(head.rotation), self.rotation.dot(head.translation), head.shape)

    @cached_property
    def _grid(self) -> np.ndarray:
        axes = self.rotation.T.copy()
        axes[2] *= self.focal_px / (self.size_px - 1)
        return self.camera.project(_GRID.dot(axes))
