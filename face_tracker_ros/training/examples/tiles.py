"""Training examples: upright heads of one size, labelled, from which the trainer cuts its crops."""

from typing import NamedTuple

import cv2
import numpy as np

from face_tracker_ros.model.shape import IDENTITY_MODES, SEARCHED, ShapeModel
from face_tracker_ros.tracking.geometry._axes import upright_axes
from face_tracker_ros.tracking.geometry.head import CENTRE_M
from face_tracker_ros.training.examples.pack import Photo
from face_tracker_ros.training.heads import HeadMesh
from face_tracker_ros.training.labels.tags import shown_points

TILE_PX = 192
PX_PER_M = 600
MIDDLE_PX = (TILE_PX - 1) / 2
FACING = -0.15
"""A point counts as visible while the cosine between its normal and the camera is above this."""


class Tile(NamedTuple):
    layers: np.ndarray
    """uint8 (2, TILE_PX, TILE_PX): grey times opacity, and opacity."""
    points: np.ndarray
    """The searched points, in pixels from the middle."""
    visible: np.ndarray
    rotation: np.ndarray
    distance_m: np.ndarray
    expression: np.ndarray
    """Coefficients of the shape model."""
    person: np.ndarray
    """Whose face it shows: the same number for all pictures of one person."""


class Tiler:
    def __init__(self, mesh: HeadMesh, shape: ShapeModel) -> None:
        self._normals = shape.normals[:SEARCHED]
        blends = mesh.expression[:, mesh.landmarks[:SEARCHED]].reshape(len(mesh.expression), -1)
        modes = shape.modes[IDENTITY_MODES:, :SEARCHED].reshape(-1, blends.shape[1])
        self._modes_from_blends = np.linalg.lstsq(modes.T, blends.T, rcond=None)[0]
        radius = np.hypot(*(np.mgrid[:TILE_PX, :TILE_PX] - MIDDLE_PX))
        self._vignette = np.clip((TILE_PX * 0.56 - radius) / 12, 0, 1)

    def tile(
        self,
        grey: np.ndarray,
        opacity: np.ndarray,
        points_px: np.ndarray,
        uncovered: np.ndarray,
        rotation: np.ndarray,
        distance_m: float,
        blends: np.ndarray,
        person: int,
    ) -> Tile:
        opacity = opacity * self._vignette
        layers = np.stack([np.clip(grey, 0, 255) * opacity, 255 * opacity])
        visible = uncovered * (-self._normals @ rotation[2] > FACING)
        labels = (points_px - MIDDLE_PX, visible, rotation, distance_m, self._modes_from_blends @ blends)
        floats = (np.asarray(label, np.float32) for label in labels)
        return Tile._make([np.rint(layers).astype(np.uint8), *floats, np.array(person)])

    def from_photo(self, photo: Photo, person: int) -> Tile:
        fit = photo.fit
        level = levelling(fit.rotation)
        linear = level[:2, :2] * PX_PER_M / fit.px_per_m
        warp = np.column_stack([linear, MIDDLE_PX - linear @ fit.project(CENTRE_M)])
        size = (TILE_PX, TILE_PX)
        grey = cv2.warpAffine(photo.grey, warp, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        # A narrow reflection hides the photograph's edge. A wide one would show a second face.
        opacity = cv2.warpAffine(np.ones(photo.grey.shape, np.float32), warp, size)
        opacity = np.minimum(3 * cv2.blur(opacity, (31, 31)), 1)
        inside = np.minimum(fit.points_px, photo.grey.shape[::-1] - fit.points_px).min(1) >= 0
        points = fit.points_px @ linear.T + warp[:, 2]
        shown = inside * shown_points(photo.file)
        return self.tile(grey, opacity, points, shown, level @ fit.rotation, fit.translation[2], fit.expression, person)


def levelling(rotation: np.ndarray) -> np.ndarray:
    """The turn about the optical axis that makes this head upright."""
    return upright_axes(rotation.astype(float), (0, 0, 1)).T
