"""Artificial people placed in a cabin, for the tests of the pipeline."""

from functools import cache
from typing import NamedTuple

import numpy as np

from face_tracker_ros import Camera
from face_tracker_ros.synthetic.cabin import cabin
from face_tracker_ros.synthetic.driver import AT_REST, ArtificialDriver
from face_tracker_ros.synthetic.motion import turned
from face_tracker_ros.synthetic.people import Expression

CAMERA = Camera.default(640, 480)
STEP_S = 1 / 30

_driver = cache(ArtificialDriver)


class Actor(NamedTuple):
    person: int = 0
    at: tuple[float, float, float] = (0.0, -0.02, 0.7)
    angles_deg: tuple[float, float, float] = (0, 0, 0)
    expression: Expression = AT_REST


def stage(*actors, camera=CAMERA):
    """The image, and each actor's landmarks."""
    image, landmarks = cabin(camera), {}
    for actor in sorted(actors, key=lambda actor: -actor.at[2]):
        pose = turned(*actor.angles_deg), np.array(actor.at)
        image, landmarks[actor] = _driver(actor.person).render(camera, *pose, actor.expression, image)
    return image, [landmarks[actor] for actor in actors]


def scene(*actors, camera=CAMERA):
    return stage(*actors, camera=camera)[0]


def play(tracker, images, start_s=0.0):
    """The faces in each image, at 30 frames a second."""
    return [tracker.process(image, start_s + index * STEP_S) for index, image in enumerate(images)]


def is_on(face, landmarks, tolerance=0.08):
    """Whether the inner landmarks are right to within this part of the face's size."""
    error = np.linalg.norm(face.landmarks[17:68] - landmarks[17:68], axis=1).mean()
    return error < tolerance * np.ptp(landmarks[:68], axis=0).max()


def ids(faces):
    return [face.id for face in faces]
