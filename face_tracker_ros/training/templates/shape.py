"""Builds the 2D shape model (Cristinacce and Cootes, section 3.1)."""

import numpy as np

from face_tracker_ros.model.templates import COUNT, FEATURES, MODES, PUPIL_DISTANCE_PX, PUPILS, PlaneShape
from face_tracker_ros.tracking.fitting.templates.similarity import Similarity


def build_shape(landmarks: np.ndarray, mirror: np.ndarray) -> PlaneShape:
    """Procrustes alignment and PCA of the features, mirrored too, and a regression for the rest. R is left at 1."""
    landmarks = np.concatenate([landmarks, -landmarks[:, mirror].conj()])
    mean = landmarks[0] - landmarks[0, FEATURES].mean()
    for _ in range(4):
        base = mean[FEATURES] * PUPIL_DISTANCE_PX / np.diff(mean[FEATURES][PUPILS])
        aligned = np.array([Similarity.fitted(base, face[FEATURES]).from_image(face) for face in landmarks])
        mean = aligned.mean(0)
    displacements = np.ascontiguousarray((aligned - mean)[:, FEATURES]).view(float)
    directions, lengths, _ = np.linalg.svd(displacements, full_matrices=False)
    variances = lengths**2 / len(landmarks)
    modes = (directions[:, :MODES] / lengths[:MODES]).T @ (aligned - mean)
    return PlaneShape(mean, modes, variances[:MODES], float(variances[MODES:].sum() / (2 * COUNT)), response_ratio=1.0)
