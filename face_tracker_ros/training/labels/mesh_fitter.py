"""Fits the head mesh, with all its identity modes and blend shapes, to labelled points."""

import numpy as np

from face_tracker_ros.model.shape import SEARCHED
from face_tracker_ros.tracking.fitting.learned._solver import Solver
from face_tracker_ros.tracking.geometry.head import CENTRE_M, FRONTAL
from face_tracker_ros.training.heads import IDENTITIES, HeadMesh
from face_tracker_ros.training.labels.photo_fit import DISTANCE_M, PhotoFit, spreading

BLEND_SIGMA = 0.25
RARE_BLENDS = ("cheekPuff", "mouthLeft", "mouthRight", "noseSneer", "jawForward", "mouthShrug", "mouthClose")
RARE_SIGMA = 0.06
FORBIDDEN = 1e4


class MeshFitter:
    """For labels that mark these vertices, each moved by its offset, to within `sigma_m`."""

    def __init__(self, mesh: HeadMesh, vertices: np.ndarray, offsets: np.ndarray, sigma_m: np.ndarray) -> None:
        modes = np.concatenate([mesh.identity, mesh.expression])
        self._mean = mesh.neutral[vertices] + offsets
        self._solver = Solver(self._mean, modes[:, vertices])
        self._sigma_m = sigma_m
        blend_sigmas = [RARE_SIGMA if name.startswith(RARE_BLENDS) else BLEND_SIGMA for name in mesh.expression_names]
        self._precision = np.concatenate([np.ones(IDENTITIES), blend_sigmas]) ** -2
        self._outward = self._mean - (-0.08, 0, -0.035)
        self._outward /= np.linalg.norm(self._outward, axis=1)[:, None]
        searched = mesh.landmarks[:SEARCHED]
        self._searched_mean, self._searched_modes = mesh.neutral[searched], modes[:, searched]
        self._spread = spreading(self._searched_mean, mesh.neutral[vertices])
        labelled, label = np.nonzero(searched[:, None] == vertices)
        self._spread[labelled] = np.eye(len(vertices))[label]

    def fit(self, points_px: np.ndarray, rotation: np.ndarray | None = None) -> tuple[PhotoFit, float]:
        """The fit, and its median miss in metres. A given `rotation` is known, and kept."""
        known = rotation is not None
        rotation = np.array(FRONTAL if rotation is None else rotation, float)
        flat = (self._mean - CENTRE_M) @ rotation[:2].T
        px_per_m = np.sqrt(points_px.var(0).sum() / flat.var(0).sum())
        focal, centre = DISTANCE_M * px_per_m, points_px.mean(0) - px_per_m * flat.mean(0)
        translation = (0, 0, DISTANCE_M) - rotation @ CENTRE_M
        shape = np.zeros(len(self._searched_modes))
        precision, is_blend = self._precision.copy(), np.arange(len(shape)) >= IDENTITIES
        for stage in range(5):
            facing = np.clip(0.7 - 1.5 * self._outward @ rotation[2], 0.1, 1)
            weights = np.outer(facing / (self._sigma_m * px_per_m), (1, 0, 1)).astype(np.float32)
            targets = np.ascontiguousarray(points_px - centre, np.float32)
            trust = 1.0 if stage else 0.003  # First the pose, with a stiff shape.
            self._solver.fit(
                rotation, translation, shape, focal, 0, targets, weights, np.diag(precision), np.zeros_like(shape),
                1e8 * known, trust, 2.0, 3 if stage in (0, 4) else 1,
            )  # fmt: skip
            if stage:
                precision[is_blend & (shape < 0)] = FORBIDDEN
            else:
                aside = translation + rotation @ CENTRE_M
                centre = centre + focal * aside[:2] / aside[2]
                translation[:2] -= aside[:2]
        misses = targets - self._solver.pixels
        fit = PhotoFit(rotation, translation, shape[~is_blend], shape[is_blend].clip(0), focal, centre, points_px)
        searched = fit.project(self._searched_mean + np.tensordot(shape, self._searched_modes, 1))
        searched += self._spread @ (misses * facing[:, None])
        return fit._replace(points_px=searched), float(np.median(np.linalg.norm(misses, axis=1)) / px_per_m)
