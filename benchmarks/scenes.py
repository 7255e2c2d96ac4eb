"""The frames that are timed. Every contender's interpreter makes the same ones, from NumPy and OpenCV alone."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

FEATURES = [31, 35, 36, 39, 42, 45, 48, 54, 57]
"""The landmarks round which a cover leaves holes."""
_TILES_ACROSS = 3
_TILE_PX = 240
_BLOCK_PX = 8


class Scene(NamedTuple):
    clip: str
    frames: int
    """At most this many."""
    size: tuple[int, int] | None = None
    """The clip is scaled to fit this, between black bars. None leaves it as it is."""
    encoding: str = "bgr"
    """Or grey, or jpeg, whose decoding is timed too."""
    faces: int = 1
    """With 0, the picture is shuffled until it shows no face."""
    window: tuple[float, float, int] | None = None
    """The centre and the side of a square that is cut out, and stands `faces` times in a grid."""
    holes: Mapping[str, list[list[int]]] | None = None
    """Under a frame's number, the discs (x, y, radius) through which alone it shows. The rest is shuffled."""
    config: str = ""
    paced: bool = False
    """Whether frames come at a camera's 30 Hz, between which the caches go cold, or back to back."""


def read_clip(path: str) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(path, cv2.CAP_FFMPEG)
    while (grabbed := capture.read())[0]:
        yield grabbed[1]


def frame_rate(path: str) -> float:
    return cv2.VideoCapture(path, cv2.CAP_FFMPEG).get(cv2.CAP_PROP_FPS)


def frames_of(scene: Scene) -> list[np.ndarray]:
    """All are made beforehand: a decoder's threads, still at work on later frames, would count as a contender's."""
    originals = list(islice(read_clip(scene.clip), scene.frames))
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    frames = [_staged(image, scene, index) for index, image in enumerate(originals)]
    cv2.setNumThreads(threads)
    return frames


def _staged(image: np.ndarray, scene: Scene, index: int) -> np.ndarray:
    if scene.size:
        image = _within(image, *scene.size)
    if scene.holes and str(index) in scene.holes:
        image = covered(image, scene.holes[str(index)])
    if scene.faces == 0:
        image = _shuffled(image)
    if scene.window:
        image = _grid(image, *scene.window, scene.faces)
    if scene.encoding == "grey":
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    return cv2.imencode(".jpg", image)[1].ravel() if scene.encoding == "jpeg" else image


def _within(image: np.ndarray, width: int, height: int) -> np.ndarray:
    scale = min(width / image.shape[1], height / image.shape[0])
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    spare_y, spare_x = height - image.shape[0], width - image.shape[1]
    top, left = spare_y // 2, spare_x // 2
    return cv2.copyMakeBorder(image, top, spare_y - top, left, spare_x - left, cv2.BORDER_CONSTANT)


def covered(image: np.ndarray, holes: list[list[int]]) -> np.ndarray:
    shown = np.zeros(image.shape[:2], np.uint8)
    for x, y, radius in holes:
        cv2.circle(shown, (x, y), radius, (1,), cv2.FILLED)
    return cv2.copyTo(image, shown, _shuffled(image))


def _grid(image: np.ndarray, x: float, y: float, side: int, copies: int) -> np.ndarray:
    tiles = np.zeros((_TILES_ACROSS**2, _TILE_PX, _TILE_PX, 3), np.uint8)
    tiles[:copies] = _within(cv2.getRectSubPix(image, (side, side), (x, y)), _TILE_PX, _TILE_PX)
    tiles = np.roll(tiles, len(tiles) // 2, 0)  # The first copy goes in the middle.
    return np.vstack([np.hstack(list(row)) for row in np.split(tiles, _TILES_ACROSS)])


def _shuffled(image: np.ndarray) -> np.ndarray:
    """Each strip of rows and of columns in a new place, the same for every frame."""
    random = np.random.RandomState(0)
    for axis in (0, 1):
        strips = random.permutation(image.shape[axis] // _BLOCK_PX)
        image = image.take((strips[:, None] * _BLOCK_PX + np.arange(_BLOCK_PX)).ravel(), axis)
    return image
