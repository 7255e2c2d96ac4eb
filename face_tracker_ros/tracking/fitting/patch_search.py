"""The 3D patch search (Caunce et al., section 4.1), for grey and learned patches alike."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.tracking.geometry.head import Head
from face_tracker_ros.tracking.geometry.view import View


class Level(NamedTuple):
    """One resolution of the search: a square crop, and how often to search and solve in it."""

    size_px: int
    span_m: float
    iterations: int


class Targets(NamedTuple):
    """Where each searched point's patch matches best, in pixels of the crop."""

    points: np.ndarray
    weights: np.ndarray
    confidence: np.ndarray


class Fit(NamedTuple):
    """A fit that passed its test, in the real camera's frame."""

    head: Head
    points: np.ndarray
    """All the model's points, in metres. They project to the landmarks."""
    confidence: np.ndarray
    quality: float
    covariance: np.ndarray
    """6x6: the translation, then a small rotation about the camera's axes, in metres and radians."""


class Patches(Protocol):
    """One kind of patch, following one person. Heads are in the view's frame."""

    sees_cover: bool
    """Whether a point's confidence falls when something hides it."""

    def levels(self, fresh: bool) -> Iterable[Level]:
        """Coarse to fine. A fresh start, unlike the last frame's fit, may be far off.

        Each is asked for once the one before is done, so a generator may decide as it goes.
        """

    def aim(self, camera: Camera, head: Head, level: Level) -> View:
        """The view for a level's crop of this head, which is in the camera's frame."""

    def look(self, crop: np.ndarray, view: View, head: Head) -> Head | None:
        """Take in a level's crop. Returns the head to search from, or None if it holds no face."""

    def search(self, view: View, head: Head) -> Targets:
        """Match each point's patch, as this pose shows it, around the point."""

    def solve(self, view: View, head: Head, targets: Targets) -> Head:
        """Fit pose and shape to the targets."""

    def judge(self, view: View, head: Head, targets: Targets, fresh: bool) -> Fit | None:
        """The success test."""


def fit_head(patches: Patches, image: np.ndarray, camera: Camera, start: Head, fresh: bool) -> Fit | None:
    """Refine `start`, a head in the camera's frame, on a grey or BGR image."""
    for level in patches.levels(fresh):
        view = patches.aim(camera, start, level)
        seen = patches.look(view.crop(image), view, view.from_camera(start))
        if seen is None:
            return None
        head = seen
        for _ in range(level.iterations):
            targets = patches.search(view, head)
            head = patches.solve(view, head, targets)
        start = view.to_camera(head)
    return patches.judge(view, head, targets, fresh)
