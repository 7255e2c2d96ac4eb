"""The generative model behind the artificial driver: a bust with shape modes, and a texture with its own."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from face_tracker_ros.model.archive import SHIPPED, Layout, load_part
from face_tracker_ros.model.shape import IDENTITY_MODES

TEXTURE_PX = 320
SWATCH_PX = 8
"""Below the unwrapped head stands a strip of this height, with a plain square for each `Swatch`."""
GESTURES = 5
MODE_STEP_M = 1e-4
SPREAD = 0.8
"""People are drawn from a narrower normal distribution than the model's, whose tails are caricatures."""


class Swatch(IntEnum):
    MOUTH = 0
    TEETH = 1
    SHIRT = 2


class Expression(NamedTuple):
    """Each is 0 at rest and 1 in full. The gaze is in radians from the face's direction."""

    right_eye_closed: float = 0.0
    left_eye_closed: float = 0.0
    mouth_open: float = 0.0
    smile: float = 0.0
    gaze_left: float = 0.0
    gaze_up: float = 0.0


LAYOUT: Layout = {
    "mean": ("vertices", 3),
    "modes": (IDENTITY_MODES + GESTURES, 3, "vertices"),
    "triangles": ("triangles", 3),
    "texels": ("vertices", 2),
    "follows_head": ("vertices",),
    "texture_jpeg": ("bytes",),
    "texture_gains": ("texture_modes",),
}


class Person(NamedTuple):
    identity: np.ndarray
    """The shape model's identity coefficients."""
    texture: np.ndarray


@dataclass(frozen=True)
class People:
    """A mesh in the face frame whose first vertices are the landmarks, with the shape model's identity modes."""

    mean: np.ndarray
    modes: np.ndarray
    """Identity, the first four fields of `Expression`, and a turn of the eyeballs, which tells them from the skin."""
    triangles: np.ndarray
    texels: np.ndarray
    follows_head: np.ndarray
    """1 on the head and 0 on the body. The neck blends the two."""
    textures: np.ndarray
    """BGR: the mean, then the modes about mid-grey."""
    texture_gains: np.ndarray
    """What scales each mode to one standard deviation."""

    def sample(self, person: int) -> Person:
        """The same person for the same number, with any NumPy: its legacy generator never changes."""
        rng = np.random.RandomState(person)
        identity = SPREAD * rng.randn(IDENTITY_MODES)
        weights = SPREAD * rng.randn(len(self.texture_gains)).clip(-2, 2) * self.texture_gains
        skin = self.textures[0] + np.einsum("m,myxc->yxc", weights, self.textures[1:]) - 128 * weights.sum()
        colours = np.zeros((1, TEXTURE_PX // SWATCH_PX, 3))
        colours[0, Swatch.MOUTH] = 28, 26, 62
        colours[0, Swatch.TEETH] = 165, 178, 190
        colours[0, Swatch.SHIRT] = rng.uniform(45, 110) + rng.uniform(-1, 1) * np.array((25, 0, -25))
        strip = colours.repeat(SWATCH_PX, 0).repeat(SWATCH_PX, 1)
        return Person(identity, np.vstack([skin, strip]).clip(0, 255).astype(np.uint8))


@cache
def shipped_people() -> People:
    arrays = load_part(SHIPPED, "driver", LAYOUT)
    textures = np.asarray(cv2.imdecode(arrays.pop("texture_jpeg"), cv2.IMREAD_COLOR))
    modes = np.ascontiguousarray(MODE_STEP_M * arrays.pop("modes").transpose(0, 2, 1))
    return People(**arrays, modes=modes, textures=textures.reshape(-1, TEXTURE_PX, TEXTURE_PX, 3))
