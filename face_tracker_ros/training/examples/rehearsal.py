"""Short videos of held-out people at known poses, on which to choose between models and to calibrate them."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from face_tracker_ros.camera import Camera
from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.tracking.geometry.head import FRONTAL
from face_tracker_ros.training.examples.clutter import make_clutter
from face_tracker_ros.training.examples.pack import Pack
from face_tracker_ros.training.examples.renders import Renderer
from face_tracker_ros.training.examples.tiles import MIDDLE_PX, PX_PER_M, TILE_PX, Tiler

FRAMES = 90
DISTANCE_M = 0.7
CAMERA = Camera(TILE_PX, TILE_PX, PX_PER_M * DISTANCE_M, PX_PER_M * DISTANCE_M, MIDDLE_PX, MIDDLE_PX)


class Video(NamedTuple):
    images: list[np.ndarray]
    rotations: np.ndarray


def videos(pack: Pack, shape: ShapeModel, count: int) -> Iterator[Video]:
    """Each head turns to 85 degrees, nods and leans. Something passes in front of every other one."""
    renderer = Renderer(pack, Tiler(pack.mesh, shape))
    phase = np.linspace(0, 2 * np.pi, FRAMES)[:, None]
    for number in range(count):
        rng = np.random.default_rng([2, number])
        subject = renderer.subject(*renderer.skins(rng), rng)
        angles = np.sin(phase * rng.choice([-1, 1, 1.5], 3)) * rng.uniform((20, 5, 0), (85, 50, 25))
        rotations = FRONTAL @ Rotation.from_euler("ZYX", angles, degrees=True).as_matrix()
        scene, thing, _ = make_clutter(pack.scenes, rng)
        gain, noise, images = rng.uniform(0.3, 1), rng.uniform(0.5, 3), []
        for frame, rotation in enumerate(rotations):
            same_light = np.random.default_rng([3, number])
            grey, opacity = renderer.render(subject, rotation, DISTANCE_M, same_light).layers
            image = grey + (1 - opacity / 255) * scene[:TILE_PX, :TILE_PX]
            if number % 2:
                place = np.array([[0.8, 0, 5 * frame - 200], [0, 0.8, 30]])
                grey, opacity = (cv2.warpAffine(layer, place, image.shape) for layer in thing)
                image = grey + (1 - opacity / 255) * image
            images.append(np.clip(gain * image + rng.normal(0, noise, image.shape), 0, 255).astype(np.uint8))
        yield Video(images, rotations)
