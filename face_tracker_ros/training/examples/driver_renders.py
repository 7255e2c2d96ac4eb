"""Renders of the artificial driver. They stand in for the training sets where a model is adapted without those."""

from collections.abc import Iterator

import cv2
import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.model.shape import IDENTITY_MODES, SEARCHED, ShapeModel
from face_tracker_ros.synthetic.driver import ArtificialDriver
from face_tracker_ros.synthetic.people import Expression, shipped_people
from face_tracker_ros.tracking.geometry.head import CENTRE_M
from face_tracker_ros.training.examples.renders import random_rotation
from face_tracker_ros.training.examples.tiles import MIDDLE_PX, PX_PER_M, TILE_PX, Tile, Tiler
from face_tracker_ros.training.heads import PointMesh

_DISTANCE_M = 0.7
_CAMERA = Camera(TILE_PX, TILE_PX, PX_PER_M * _DISTANCE_M, PX_PER_M * _DISTANCE_M, MIDDLE_PX, MIDDLE_PX)
_BLACK = np.zeros((TILE_PX, TILE_PX, 3), np.uint8)


def cut_out(on_black: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A render's grey levels and its opacity."""
    grey = cv2.cvtColor(on_black, cv2.COLOR_BGR2GRAY)
    return grey, cv2.blur(cv2.erode((grey > 0).astype(np.float32), np.ones((3, 3))), (3, 3))


class DriverRenderer:
    def __init__(self, tiler: Tiler, shape: ShapeModel) -> None:
        gestures = shipped_people().modes[IDENTITY_MODES:-1, :SEARCHED]
        modes = shape.modes[IDENTITY_MODES:, :SEARCHED]
        self._tiler, self._modes = (
            tiler,
            gestures.reshape(len(gestures), -1) @ np.linalg.pinv(modes.reshape(len(modes), -1)),
        )

    def tiles(self, rng: np.random.Generator) -> Iterator[Tile]:
        driver = ArtificialDriver(int(rng.integers(10**6)))
        for _ in range(6):
            closed, mouth_open, smile = (rng.random(3) * (rng.random(3) < 0.25)).tolist()
            expression, rotation = (
                Expression(closed, closed, mouth_open, smile, *rng.normal(0, (0.25, 0.1))),
                random_rotation(rng),
            )
            image, points = driver.render(
                _CAMERA, rotation, (0, 0, _DISTANCE_M) - rotation @ CENTRE_M, expression, _BLACK
            )
            grey, opacity = cut_out(image)
            blends = PointMesh.blends(np.array(expression[:4]) @ self._modes)
            yield self._tiler.tile(
                grey, opacity, points[:SEARCHED], np.ones(SEARCHED), rotation, _DISTANCE_M, blends, 0
            )
