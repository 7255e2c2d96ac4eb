"""Builds the 2D shape model (Cristinacce and Cootes, section 3.1)."""

import numpy as np
from scipy.spatial.transform import Rotation

from face_tracker_ros.model import shape as solid
from face_tracker_ros.model.templates import (
    COUNT,
    FEATURES,
    INNER,
    MODES,
    PUPIL_DISTANCE_PX,
    PUPILS,
    PlaneShape,
    as_pairs,
    mirrored,
)
from face_tracker_ros.tracking.head import FRONTAL
from face_tracker_ros.tracking.templates.frame import Frame
from face_tracker_ros.training.photo_fit import spreading

_PROJECTIONS = 3000
_TURNS_DEG = (25, 15, 0)
_DISTANCE_M = 0.8
_SCATTER_PX = np.repeat(np.where(INNER, 0.7, 2.0), 2)
"""How far a label may lie from the 3D model's point. On the edge of the face, labels slide with the outline."""


def build_shape(features: np.ndarray, head: solid.ShapeModel) -> PlaneShape:
    """Procrustes alignment and PCA of the faces and their mirror images. R is left at 1."""
    features = np.concatenate([features, mirrored(features)])
    mean = features[0] - features[0].mean()
    for _ in range(4):
        mean = aligned(mean * PUPIL_DISTANCE_PX / np.diff(mean[PUPILS]), features).mean(0)
    variances, modes = np.linalg.eigh(np.cov(aligned(mean, features).view(float).T))
    variances, modes = variances[::-1], modes.T[::-1]
    centre, extension = _extension(mean, head)
    return PlaneShape(
        centre,
        (modes[:MODES] @ extension).view(complex),
        variances[:MODES],
        float(variances[MODES:].sum() / (2 * COUNT)),
        response_ratio=1.0,
    )


def aligned(mean: np.ndarray, features: np.ndarray) -> np.ndarray:
    return np.array([Frame.fitted(mean, face).from_image(face) for face in features])


def _extension(mean: np.ndarray, head: solid.ShapeModel) -> tuple[np.ndarray, np.ndarray]:
    """All the landmarks of the mean shape, and the linear map from the features' displacements to theirs.

    It is a regression on projections of the 3D model, bent so that the features themselves map exactly.
    """
    random = np.random.default_rng(0)
    rotations = FRONTAL @ Rotation.from_euler("ZYX", random.normal(0, _TURNS_DEG, (_PROJECTIONS, 3)), True).as_matrix()
    posed = np.array([head.points(random.normal(size=solid.MODES)) @ rotation.T for rotation in rotations])
    flat = (posed[..., 0] + 1j * posed[..., 1]) / (posed[..., 2] + _DISTANCE_M)
    flat = np.array([Frame.fitted(mean, face[FEATURES]).from_image(face) for face in flat])
    columns = np.ravel(2 * FEATURES[:, None] + (0, 1))
    covariance = np.cov(flat.view(float).T)[columns]
    extension = np.linalg.solve(covariance[:, columns] + np.diag(_SCATTER_PX**2), covariance)
    bend = np.kron(spreading(head.mean, head.mean[FEATURES]).T, np.eye(2))
    bend[:, columns] = np.eye(2 * COUNT)
    extension += (np.eye(2 * COUNT) - extension[:, columns]) @ bend
    centre = flat.mean(0)
    return centre + (as_pairs(mean - centre[FEATURES]).ravel() @ extension).view(complex), extension
