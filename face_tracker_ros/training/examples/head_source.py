"""The heads that the networks train on: a pack's photographs, and renders of the people in them."""

from pathlib import Path

import numpy as np

from face_tracker_ros.errors import InputError
from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.training.examples.driver_renders import DriverRenderer
from face_tracker_ros.training.examples.pack import Pack, Photo
from face_tracker_ros.training.examples.renders import Renderer
from face_tracker_ros.training.examples.tiles import Tile, Tiler
from face_tracker_ros.training.heads import PointMesh
from face_tracker_ros.training.labels.photos import number_people
from face_tracker_ros.training.labels.tags import shown_points

OWN_WEIGHT = 5
"""A user's own images are few, and show the camera that matters."""


class HeadSource:
    def __init__(self, pack: Pack, shape: ShapeModel) -> None:
        self._photos, self.scenes = pack.photos, pack.scenes
        self._tiler = Tiler(pack.mesh, shape)
        if not pack.photos:
            raise InputError("There is no image to train on: one in twelve is held out, so give a few more")
        surfaceless = isinstance(pack.mesh, PointMesh)
        self._renderer = DriverRenderer(self._tiler, shape) if surfaceless else Renderer(pack, self._tiler)
        self._people = number_people([photo.file for photo in pack.photos])
        rare = np.isin(pack.mesh.expression_names, ("eyeBlink_L", "eyeBlink_R", "jawOpen"))
        self.photo_odds = np.array([_odds(photo, rare) for photo in pack.photos])

    def photographed(self, index: int) -> Tile:
        return self._tiler.from_photo(self._photos[index], self._people[self._photos[index].file])

    def rendered(self, rng: np.random.Generator) -> list[Tile]:
        return list(self._renderer.tiles(rng))


def _odds(photo: Photo, rare_blends: np.ndarray) -> float:
    """Turned heads, shut eyes, open mouths and real occluders are rare. Sets that show few people often count less."""
    repeated, own = photo.file.startswith(("pointing04/", "london/")), Path(photo.file).is_absolute()
    return (
        min(1 + (photo.fit.turn_deg / 40) ** 2, 3.5)
        * (1 + 2 * photo.fit.expression[rare_blends].max(initial=0) ** 2)
        * (8 if shown_points(photo.file).min() == 0 else 1)
        * (0.45 if repeated else OWN_WEIGHT if own else 1)
    )
