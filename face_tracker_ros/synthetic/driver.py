"""The artificial driver: synthetic people at known poses (Caunce et al., section 7)."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.model.shape import IDENTITY_MODES, POINTS
from face_tracker_ros.synthetic import eyeballs
from face_tracker_ros.synthetic.cabin import cabin
from face_tracker_ros.synthetic.motion import driving
from face_tracker_ros.synthetic.people import Expression, shipped_people
from face_tracker_ros.synthetic.raster import Surface, rasterise
from face_tracker_ros.synthetic.scripts import DEMO, Script

RATE_HZ = 30
AT_REST = Expression()

_NECK_M = np.array([-0.11, 0.0, -0.1])
_LIGHT = np.array([0.3, -0.45, -0.84])
_LID_FOLLOWS = 0.8
"""How far the lids close for each radian that the eyes look down."""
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

    @property
    def gaze(self) -> np.ndarray:
        """A unit vector in the camera's frame."""
        return self.rotation @ eyeballs.line_of_sight(self.expression.gaze_left, self.expression.gaze_up)


class ArtificialDriver:
    """One person, drawn at random from the shape and texture models by their number."""

    def __init__(self, person: int = 0) -> None:
        self._people = people = shipped_people()
        self.identity, self._texture = people.sample(person)
        self.at_rest = people.mean + np.tensordot(self.identity, people.modes[:IDENTITY_MODES], 1)
        self._surface = Surface(people.triangles, len(people.mean))
        self._person, self._pivots = person, self.at_rest[68:70] - (eyeballs.PIVOT_M, 0, 0)
        self._balls = people.modes[-1].any(1) | np.isin(np.arange(len(people.mean)), (68, 69))
        self.at_rest[self._balls, 0] -= 0.002  # Or the cornea would show through a shut lid.
        sinking = -people.modes[IDENTITY_MODES : IDENTITY_MODES + 2, :, 2].sum(0)
        above_m = (
            self.at_rest[:, 2] - self.at_rest[[37, 38, 43, 44], 2].mean() + 25 * (abs(self.at_rest[:, 1]) - 0.032) ** 2
        )
        self._lids = np.interp(sinking, (0.0003, 0.002), (0, 0.9)) * np.interp(above_m, (0.0008, 0.002), (0, 1))
        self._lid_colour = 0.85 * self._texture[tuple(people.texels[27, ::-1].astype(int))]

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
        people, (*lids, mouth_open, smile, left_rad, up_rad) = self._people, expression
        lids = [closed + (1 - closed) * -_LID_FOLLOWS * up_rad for closed in lids]
        vertices = self.at_rest + np.tensordot([*lids, mouth_open, smile], people.modes[IDENTITY_MODES:-1], 1)
        axes = eyeballs.axes(left_rad, up_rad)
        points = vertices @ rotation.T + translation
        if body is not None:
            points += (1 - people.follows_head)[:, None] * ((vertices - _NECK_M) @ (body - rotation).T)
        pixels = camera.project(points)
        image = (cabin(camera) if background is None else background).copy()
        last = np.array(image.shape[1::-1])
        left, top = np.clip(pixels.min(0) - 2, 0, last).astype(int)
        right, bottom = np.clip(pixels.max(0) + 4, 0, last).astype(int)
        if left < right and top < bottom:
            self._draw(vertices, points, pixels - (left, top), axes, lids, image[top:bottom, left:right])
        pixels[68:70] = camera.project((self._pivots + eyeballs.PIVOT_M * axes) @ rotation.T + translation)
        return image, pixels[:POINTS]

    def _draw(
        self,
        vertices: np.ndarray,
        points: np.ndarray,
        pixels: np.ndarray,
        axes: np.ndarray,
        lids: list[float],
        window: np.ndarray,
    ) -> None:
        shade = _AMBIENT + 0.45 * (self._surface.normals(points) @ _LIGHT).clip(0)
        # A lid that closes unfolds plain skin, where the texture would smear its lashes.
        plain = self._lids * np.where(vertices[:, 1] < 0, *np.clip(np.multiply(lids, 2), 0, 1))
        attributes = np.column_stack([self._people.texels, shade, plain, self._balls, vertices])
        values = rasterise(pixels, points[:, 2], self._surface.triangles, attributes, (len(window), window.shape[1]))[0]
        u, v, light, plain, ball = (np.ascontiguousarray(values[..., index]) for index in range(5))
        colour, on_lid, on_ball = (
            cv2.remap(self._texture, u, v, cv2.INTER_LINEAR),
            np.nonzero(plain),
            np.nonzero(ball > 0.5),
        )
        colour[on_lid] = colour[on_lid] + plain[on_lid][:, None] * (self._lid_colour - colour[on_lid])
        colour[on_ball] = eyeballs.paint(
            values[on_ball][:, 5:], self._pivots, axes, vertices[[38, 43], 2], self._person
        )
        gain = cv2.cvtColor(cv2.convertScaleAbs(light, alpha=200), cv2.COLOR_GRAY2BGR)
        window[:] = cv2.GaussianBlur(cv2.copyTo(cv2.multiply(colour, gain, scale=1 / 200), gain, window), (3, 3), 0.55)


def drive(person: int, frames: int, camera: Camera, script: Script = DEMO, rate_hz: float = RATE_HZ) -> Iterator[Shot]:
    """A drive that starts looking ahead. By default it has glances, blinks, talk, a yawn and a nap."""
    driver, rng = ArtificialDriver(person), np.random.RandomState(person)
    noise = rng.randint(0, 2 * _SENSOR_NOISE + 1, (2 * camera.height, camera.width, 3)).astype(np.uint8)
    for frame in range(frames):
        stamp_s = frame / rate_hz
        rotation, translation, body, expression = driving(stamp_s, person, script)
        image, landmarks = driver.render(camera, rotation, translation, expression, body=body)
        grain = noise[37 * frame % camera.height :][: camera.height]
        image = cv2.addWeighted(image, 1, grain, 1, -_SENSOR_NOISE)
        yield Shot(image, stamp_s, rotation, translation, landmarks, expression)
