"""The artificial driver's right eye. It is drawn in another way than the renders, so their quirks prove nothing."""

import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.model.shape import RIGHT_EYE
from face_tracker_ros.synthetic.driver import ArtificialDriver
from face_tracker_ros.synthetic.eyeballs import line_of_sight
from face_tracker_ros.synthetic.motion import turned
from face_tracker_ros.synthetic.people import Expression
from face_tracker_ros.training.examples.driver_renders import cut_out
from face_tracker_ros.training.examples.eyes import tiles
from face_tracker_ros.training.examples.tiles import levelling

FIRST_PERSON = 10**6
"""The tests and benchmarks show people with lower numbers."""

_DISTANCE_M = 0.7
_FOCAL_PX = 1000 * tiles.PX_PER_MM * _DISTANCE_M
_CAMERA = Camera(tiles.WIDTH_PX, tiles.HEIGHT_PX, _FOCAL_PX, _FOCAL_PX, *tiles.MIDDLE_PX)
_BLACK = np.zeros((tiles.HEIGHT_PX, tiles.WIDTH_PX, 3), np.uint8)


def driver_eyes(count: int, rng: np.random.Generator) -> list[tiles.EyeTile]:
    driver = ArtificialDriver(FIRST_PERSON + int(rng.integers(10**6)))
    return [_eye(driver, rng) for _ in range(count)]


def _eye(driver: ArtificialDriver, rng: np.random.Generator) -> tiles.EyeTile:
    rotation = turned(*rng.normal((-5, 0), (30, 15)))
    rotation = levelling(rotation) @ rotation
    closure = float(rng.choice([0, rng.random(), 1], p=[0.55, 0.15, 0.3]))
    left, up = rng.uniform((-0.65, -0.65), (0.65, 0.4))
    translation = (0, 0, _DISTANCE_M) - rotation @ driver.at_rest[[36, 39]].mean(0)
    image, pixels = driver.render(_CAMERA, rotation, translation, Expression(closure, closure, 0, 0, left, up), _BLACK)
    grey, opacity = cut_out(image)
    points, gaze = (pixels[RIGHT_EYE] - tiles.MIDDLE_PX) / tiles.PX_PER_MM, rotation @ line_of_sight(left, up)
    return tiles.rendered_tile(grey, opacity, points, rotation, gaze, tiles.in_sight(rotation), closure)
