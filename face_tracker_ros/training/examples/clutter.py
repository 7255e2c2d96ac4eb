"""Things that are no face: scenes to stand behind heads, things to pass in front, and a projector's dots."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from face_tracker_ros.training.examples.occluders import occluder
from face_tracker_ros.training.examples.projector import dots

SCENE_PX = 256


class Clutter(NamedTuple):
    """One of each as arrays, or many of each as tensors."""

    scenes: Any
    occluders: Any
    dots: Any


def make_clutter(photos: list[np.ndarray], rng: np.random.Generator) -> Clutter:
    spacing_px = np.exp(rng.uniform(np.log(1.8), np.log(20)))
    light = dots(spacing_px, spacing_px * rng.uniform(0.08, 0.2), rng)
    return Clutter(scene(photos, rng), occluder(_piece(photos, rng), rng), light)


def scene(photos: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A piece of a photographed scene, or a heap of shapes cut from several, as busy as a cabin."""
    image = _piece(photos, rng)
    if rng.random() < 0.15:
        image = 255 - image
    for _ in range(rng.choice([0, 0, 0, 6, 25, 90])):
        mask = np.zeros_like(image)
        centre, size = rng.integers(0, SCENE_PX, 2), (4 * np.exp(rng.uniform(0, 3, 2))).astype(int)
        if rng.random() < 0.6:
            cv2.ellipse(mask, centre.tolist(), size.tolist(), rng.uniform(0, 180), 0, 360, (255,), -1)
        else:
            cv2.line(mask, centre.tolist(), rng.integers(0, SCENE_PX, 2).tolist(), (255,), int(size[0]) // 3 + 1)
        shift = rng.integers(0, SCENE_PX, 2).tolist()
        fill = cv2.convertScaleAbs(np.roll(image, shift, (0, 1)), alpha=rng.random() ** 2, beta=rng.uniform(0, 160))
        cv2.copyTo(fill, mask, image)
    return cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1))


def _piece(photos: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    photo = photos[rng.integers(len(photos))]
    warp = cv2.getRotationMatrix2D((128, 128), rng.choice([0, 0, rng.uniform(0, 360)]), np.exp(rng.uniform(-0.6, 0.9)))
    warp[:, 2] = warp[:, 2] - rng.uniform(0, 100, 2)
    return cv2.warpAffine(photo, warp, (SCENE_PX, SCENE_PX), borderMode=cv2.BORDER_REFLECT)
