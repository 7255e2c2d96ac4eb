"""Builds the 238-point shape model from the head mesh."""

from pathlib import Path

import numpy as np

from face_tracker_ros.model.archive import save_part
from face_tracker_ros.model.shape import EXPRESSION_MODES, EYES, IDENTITY_MODES, POINTS, SEARCHED
from face_tracker_ros.training.expressions import Expressions
from face_tracker_ros.training.heads import HeadMesh, Part


def mesh_modes(mesh: HeadMesh) -> np.ndarray:
    """The principal components of identity, then of expression, over all the mesh's vertices.

    The searched points decide them. The eyes count more, or their small motions would be cut off.
    """
    emphasis = np.where(np.arange(POINTS) < SEARCHED, 1.0, 0.2)
    emphasis[EYES] = 3
    expressions, rng = Expressions(mesh.expression_names), np.random.default_rng(0)
    grimaces = np.array([expressions.sample(rng) for _ in range(4000)]) / np.sqrt(4000)
    modes = []
    for basis, samples, count in (
        (mesh.identity, np.eye(len(mesh.identity)), IDENTITY_MODES),
        (mesh.expression, grimaces, EXPRESSION_MODES),
    ):
        offsets = samples @ (basis[:, mesh.landmarks] * emphasis[:, None]).reshape(len(basis), -1)
        mix = np.linalg.svd(offsets, full_matrices=False)[0][:, :count].T @ samples
        mix *= np.sign(mix[np.arange(count), abs(mix).argmax(1)])[:, None]
        modes.append(np.tensordot(mix.astype(np.float32), basis, 1))
    return np.concatenate(modes)


def build(data: Path, work: Path, out: Path) -> None:
    mesh = HeadMesh(data)
    points = mesh.neutral[mesh.landmarks]
    mirror = np.linalg.norm(points[:, None] - points * (1, -1, 1), axis=2).argmin(1)
    # Lids, lips and nostrils curl: a point faces where the skin around it does.
    skin = mesh.part <= Part.HEAD
    nearness = np.exp(-((np.linalg.norm(points[:, None] - mesh.neutral[skin], axis=2) / 0.006) ** 2))
    outward = points - (-0.09, 0, -0.035)
    normals = nearness @ mesh.normals[skin] / nearness.sum(1)[:, None] + 3 * outward
    normals /= np.linalg.norm(normals, axis=1)[:, None]
    modes = mesh_modes(mesh)[:, mesh.landmarks]
    save_part(out, "shape", {"mean": points, "modes": modes, "normals": normals.astype(np.float32), "mirror": mirror})
