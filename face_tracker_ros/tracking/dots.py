"""Notices the dots of a depth camera's projector, and takes them out of the picture."""

import math

import cv2
import numpy as np

from face_tracker_ros.tracking._dots import beside_cores, fill
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.geometry._resample import shrink

CHECK_PERIOD_S = 1.0
TILES, TILE_PX = 4, 40
"""So many tiles a side are sampled. Most of their light must be in dotted ones, since noise speckles the dark."""
LEAST_SKEWNESS = 1.15
"""Of a tile's fine detail. Edges and noise go both ways, and dots are only ever bright."""
LEAST_CONTRAST, DARK_GREY = 0.1, 25
"""The detail's standard deviation, over the tile's grey plus this one."""
LEAST_ROUNDNESS = 0.55
WIDTH_SIGMAS = 5.2
NARROWEST_PX, WIDEST_PX = 5, 15

_MARGIN_PX = WIDEST_PX // 2 + 1


class DotFilter:
    """The networks can find a dotted face, but the dots stand still as it moves, and hide its eyes."""

    def __init__(self) -> None:
        self._width_px, self._checked_s = 0, -math.inf

    def clean(self, frame: Frame, landmarks: np.ndarray | None) -> Frame:
        """Dots are sought on a face's `landmarks` from the last frame, or without any all over the picture."""
        if frame.jumped or frame.time_s - self._checked_s >= CHECK_PERIOD_S:
            self._width_px = dot_width(frame.image, None if frame.jumped else landmarks)
            self._checked_s = frame.time_s
        return frame._replace(image=without_dots(frame.image, self._width_px)) if self._width_px else frame


def dot_width(image: np.ndarray, points: np.ndarray | None = None) -> int:
    """The odd width in pixels of the dots among these points, or in the whole image. 0 if there are none."""
    side, size = TILE_PX + 2 * _MARGIN_PX, np.array(image.shape[1::-1])
    if size.min() < side + (TILES - 1) * TILE_PX:
        return 0
    low, high = (0, size) if points is None else (points.min(0), points.max(0))
    # Tiles that overlapped on a small face would all vote on the same teeth.
    span = np.clip((high - low) * (1 - 1 / TILES), (TILES - 1) * TILE_PX, size - side)
    first = np.clip((low + high - side - span) / 2, 0, size - side - span)
    lefts, tops = np.linspace(first, first + span, TILES).astype(int).T.tolist()
    tiles = np.concatenate([image[top : top + side, left : left + side] for top in tops for left in lefts])
    grey = shrink(tiles, 1).astype(np.float32)
    level = cv2.blur(grey, (2 * _MARGIN_PX + 1,) * 2)
    detail = ((grey - level) / (level + DARK_GREY)).reshape(-1, side, side)[
        :, _MARGIN_PX:-_MARGIN_PX, _MARGIN_PX:-_MARGIN_PX
    ]
    squares = detail * detail
    variance = squares.mean((1, 2))
    dotted = ((squares * detail).mean((1, 2)) > LEAST_SKEWNESS * variance**1.5) & (variance > LEAST_CONTRAST**2)
    light = level.reshape(len(dotted), -1).mean(1)
    if 2 * light[dotted].sum() <= light.sum() or not _are_round(np.concatenate(detail[dotted])):
        return 0
    return width_of(_sigma_px(detail[dotted]))


def width_of(sigma_px: float) -> int:
    """The odd width in pixels that covers a Gaussian dot."""
    return min(max(int(WIDTH_SIGMAS * sigma_px) | 1, NARROWEST_PX), WIDEST_PX)


def _sigma_px(detail: np.ndarray) -> float:
    """A Gaussian spot's autocorrelation at a lag is exp(-lag^2 / 4 sigma^2). Noise adds only to that at lag 0."""
    near, far = ((detail[..., lag:] * detail[..., :-lag]).mean() for lag in (1, 2))
    return math.sqrt(-0.75 / math.log(np.clip(far / max(near, 1e-9), 0.01, 0.99)))


def _are_round(detail: np.ndarray) -> bool:
    """Whether its peaks curve in all directions. A bright line, as of a blind or of mortar, curves in one."""
    peaks = (detail == cv2.dilate(detail, np.ones((3, 3), np.uint8))) & (detail > 2 * detail.std())
    xx, xy, yy = (cv2.Sobel(detail, -1, across, 2 - across)[peaks] for across in (2, 1, 0))
    return bool((xx * yy - xy * xy).sum() > LEAST_ROUNDNESS * np.square((xx + yy) / 2).sum())


def without_dots(image: np.ndarray, width_px: int) -> np.ndarray:
    """Grey. Each dot is filled with the mean of the gaps round it."""
    grey, reach = shrink(image, 1), width_px // 2
    skirt = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width_px - 2, width_px - 2))
    padded = cv2.copyMakeBorder(grey, reach, reach, reach, reach, cv2.BORDER_REFLECT)
    fill(grey, cv2.erode(beside_cores(padded, reach), skirt), reach)
    return grey
