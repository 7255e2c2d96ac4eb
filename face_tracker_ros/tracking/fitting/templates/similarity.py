"""The model's frame in an image, and the patches that are cut in it."""

import cmath
from typing import NamedTuple

import cv2
import numpy as np

from face_tracker_ros.model.templates import BOX_PX, as_pairs
from face_tracker_ros.tracking.geometry._resample import warp

_CORNERS = np.array([-1 - 1j, 1 - 1j, -1 + 1j, 1 + 1j])
_SCALES = 0.1, 200.0
_LIGHT_PX = 7
_STRONGEST = 4.0
_FAINT = 3.0
"""In grey levels. Fainter detail is mostly noise, and is not raised to full contrast."""


class Similarity(NamedTuple):
    """A similarity from the model's frame to the image's pixels."""

    factor: complex
    origin: complex

    @classmethod
    def fitted(cls, base: np.ndarray, points: np.ndarray) -> "Similarity":
        """The frame in which `points` differ from the centred shape `base` by no similarity."""
        return cls(complex(np.vdot(base, points) / np.vdot(base, base)), complex(points.sum()) / len(points))

    @classmethod
    def of_box(cls, box: np.ndarray) -> "Similarity":
        x, y, width, height = map(float, box)
        return cls(width / BOX_PX, complex(x + (width - 1) / 2, y + (height - 1) / 2))

    def is_usable(self) -> bool:
        """Whether a face of a size that an image could show lies at a finite place."""
        return _SCALES[0] < abs(self.factor) < _SCALES[1] and cmath.isfinite(self.origin)

    def to_image(self, points: np.ndarray) -> np.ndarray:
        return points * self.factor + self.origin

    def from_image(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels - self.origin) / self.factor

    def crop(self, image: np.ndarray, radius_px: int) -> np.ndarray:
        """A grey square with the frame's origin at its central pixel."""
        corners = as_pairs(_CORNERS * (radius_px * self.factor) + self.origin)
        return warp(image, corners, 1, 2 * radius_px + 1, 2 * radius_px + 1)

    def windows(self, image: np.ndarray, points: np.ndarray, side_px: int) -> np.ndarray:
        """A square round each of these points of the frame."""
        return cut_windows(self.crop(image, crop_radius(points, side_px)), points, side_px)


def crop_radius(points: np.ndarray, side_px: int) -> int:
    return int(min(BOX_PX, np.abs(as_pairs(points)).max())) + (side_px + _LIGHT_PX) // 2


def cut_windows(crop: np.ndarray, points: np.ndarray, side_px: int, mask: np.ndarray | None = None) -> np.ndarray:
    """Each point is at row and column `side_px // 2` of its window."""
    middle = len(crop) // 2 + (side_px - 1) / 2 - side_px // 2
    detail = _flatten_light(crop) if mask is None else _flatten_light(crop) * mask
    centres = np.clip(as_pairs(points) + middle, 0, len(crop)).tolist()
    return np.array([cv2.getRectSubPix(detail, (side_px, side_px), centre) for centre in centres])


def central_patches(windows: np.ndarray, patch_px: int) -> np.ndarray:
    first = windows.shape[1] // 2 - patch_px // 2
    return windows[:, first : first + patch_px, first : first + patch_px]


def _flatten_light(crop: np.ndarray) -> np.ndarray:
    """Even out brightness and contrast. Otherwise shading, or one hard edge, decides a whole patch's correlation."""
    size = _LIGHT_PX, _LIGHT_PX
    detail = crop - cv2.boxFilter(crop, cv2.CV_32F, size)
    return (detail / (cv2.blur(np.abs(detail), size) + _FAINT)).clip(-_STRONGEST, _STRONGEST)
