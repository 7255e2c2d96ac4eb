"""The head mesh, fitted to points in a photograph."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_tracker_ros.files import replacing
from face_tracker_ros.model.shape import SEARCHED
from face_tracker_ros.tracking.geometry.head import CENTRE_M
from face_tracker_ros.training.heads import HeadMesh

DISTANCE_M = 1.2
"""Photographs do not say how far away the face was. All are taken to be at about this distance."""


class PhotoFit(NamedTuple):
    """A head as a pinhole camera sees it, and where its searched points really lie in the photograph."""

    rotation: np.ndarray
    translation: np.ndarray
    identity: np.ndarray
    expression: np.ndarray
    focal_px: float
    centre_px: np.ndarray
    points_px: np.ndarray

    def posed(self, points: np.ndarray) -> np.ndarray:
        return points @ self.rotation.T + self.translation

    def project(self, points: np.ndarray) -> np.ndarray:
        """From the face frame to pixels."""
        posed = self.posed(points)
        return self.focal_px * posed[..., :2] / posed[..., 2:] + self.centre_px

    @property
    def px_per_m(self) -> float:
        return float(self.focal_px / self.posed(CENTRE_M)[2])

    @property
    def turn_deg(self) -> float:
        """The angle between the face's direction and the camera."""
        return float(np.degrees(np.arccos(np.clip(-self.rotation[2, 0], -1, 1))))

    def resized(self, scale: float, origin_px: np.ndarray) -> "PhotoFit":
        """The same fit in a copy of the photograph whose pixels are `scale * (pixel - origin_px)`."""
        return self._replace(
            focal_px=scale * self.focal_px,
            centre_px=scale * (self.centre_px - origin_px),
            points_px=scale * (self.points_px - origin_px),
        )


def spreading(targets: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Weights that carry small corrections from the source points to the skin within a centimetre or so."""

    def kernel(points: np.ndarray) -> np.ndarray:
        return np.exp(-np.linalg.norm(points[:, None] - sources, axis=2) / 0.01)

    return np.linalg.solve(kernel(sources) + 0.02 * np.eye(len(sources)), kernel(targets).T).T.astype(np.float32)


class PhotoProjector:
    """Finds each vertex of a fitted mesh in its photograph, bent so that the searched points land exactly."""

    def __init__(self, mesh: HeadMesh) -> None:
        self._searched = mesh.landmarks[:SEARCHED]
        self._spread = spreading(mesh.neutral, mesh.neutral[self._searched])

    def pixels(self, fit: PhotoFit, vertices: np.ndarray) -> np.ndarray:
        pixels = fit.project(vertices).astype(np.float32)
        return pixels + self._spread @ (fit.points_px - pixels[self._searched]).astype(np.float32)


def save_fits(path: Path, fits: Mapping[str, PhotoFit]) -> None:
    with replacing(path) as draft:
        np.savez_compressed(draft, files=list(fits), **fit_columns(list(fits.values())))  # type: ignore[arg-type]


def load_fits(path: Path) -> dict[str, PhotoFit]:
    """By file, relative to the data folder."""
    with np.load(path) as columns:
        return dict(zip(map(str, columns["files"]), fit_rows(columns), strict=True))


def fit_columns(fits: list[PhotoFit]) -> dict[str, np.ndarray]:
    return {name: np.array([getattr(fit, name) for fit in fits], np.float32) for name in PhotoFit._fields}


def fit_rows(columns: Mapping[str, np.ndarray]) -> list[PhotoFit]:
    return [PhotoFit(*row) for row in zip(*(columns[name] for name in PhotoFit._fields), strict=True)]
