"""The artificial driver: synthetic people at known poses (Caunce et al., section 7)."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.model.shape import IDENTITY_MODES, POINTS
from face_tracker_ros.synthetic.cabin import cabin
from face_tracker_ros.synthetic.motion import driving
from face_tracker_ros.synthetic.people import Expression, shipped_people
from face_tracker_ros.synthetic.raster import Surface, rasterise

RATE_HZ = 30
AT_REST = Expression()

_NECK_M = np.array([-0.11, 0.0, -0.1])
_LIGHT = np.array([0.3, -0.45, -0.84])
_AMBIENT = 0.62
_SENSOR_NOISE = 3
"""The largest change of a grey level. Frames that repeat exactly would look like a frozen camera."""


class Shot(NamedTuple):
    """An image, and the truth about it."""

    image: np.ndarray
    stamp_s: float
    rotation: np.ndarray
    translation: np.ndarray
    landmarks: np.ndarray
    expression: Expression


class ArtificialDriver:
    """One person, drawn at random from the shape and texture models by their number."""

    def __init__(self, person: int = 0) -> None:
        self._people = people = shipped_people()
        self.identity, self._texture = people.sample(person)
        self._at_rest = people.mean + np.tensordot(self.identity, people.modes[:IDENTITY_MODES], 1)
        self._surface = Surface(people.triangles, len(people.mean))

    def render(
        self,
        camera: Camera,
        rotation: np.ndarray,
        translation: np.ndarray,
        expression: Expression = AT_REST,
        background: np.ndarray | None = None,
        body: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """A BGR image of the face frame at this pose in the camera's, and the pixels of all its landmarks.

        `background` is the empty cabin by default, and is not changed. For several people, draw each on the image
        of those behind. `body` is the shoulders' rotation; by default they turn with the head.
        """
        people = self._people
        vertices = self._at_rest + np.tensordot(expression, people.modes[IDENTITY_MODES:], 1)
        points = vertices @ rotation.T + translation
        if body is not None:
            points += (1 - people.follows_head)[:, None] * ((vertices - _NECK_M) @ (body - rotation).T)
        pixels = camera.project(points)
        image = (cabin(camera) if background is None else background).copy()
        last = np.array(image.shape[1::-1])
        left, top = np.clip(pixels.min(0) - 2, 0, last).astype(int)
        right, bottom = np.clip(pixels.max(0) + 4, 0, last).astype(int)
        if left < right and top < bottom:
            self._draw(points, pixels - (left, top), image[top:bottom, left:right])
        return image, pixels[:POINTS]

    def _draw(self, points: np.ndarray, pixels: np.ndarray, window: np.ndarray) -> None:
        shade = _AMBIENT + 0.45 * (self._surface.normals(points) @ _LIGHT).clip(0)
        attributes = np.column_stack([self._people.texels, shade])
        size = window.shape[0], window.shape[1]
        u, v, light = cv2.split(rasterise(pixels, points[:, 2], self._surface.triangles, attributes, size)[0])
        colour = cv2.remap(self._texture, u, v, cv2.INTER_LINEAR)
        gain = cv2.cvtColor(cv2.convertScaleAbs(light, alpha=200), cv2.COLOR_GRAY2BGR)
        window[:] = cv2.GaussianBlur(cv2.copyTo(cv2.multiply(colour, gain, scale=1 / 200), gain, window), (3, 3), 0.55)


def drive(person: int, frames: int, camera: Camera) -> Iterator[Shot]:
    """A drive at `RATE_HZ` that starts looking ahead, with glances at the mirrors, blinks, talk and a yawn."""
    driver, rng = ArtificialDriver(person), np.random.RandomState(person)
    noise = rng.randint(0, 2 * _SENSOR_NOISE + 1, (2 * camera.height, camera.width, 3)).astype(np.uint8)
    for frame in range(frames):
        stamp_s = frame / RATE_HZ
        rotation, translation, body, expression = driving(stamp_s, person)
        image, landmarks = driver.render(camera, rotation, translation, expression, body=body)
        grain = noise[37 * frame % camera.height :][: camera.height]
        image = cv2.addWeighted(image, 1, grain, 1, -_SENSOR_NOISE)
        yield Shot(image, stamp_s, rotation, translation, landmarks, expression)
