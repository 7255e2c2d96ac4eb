"""Turns the teacher's meshes into fits of our head mesh: the first labels."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from face_tracker_ros.tracking.geometry.head import FRONTAL
from face_tracker_ros.training.heads import HeadMesh, Part
from face_tracker_ros.training.labels.mesh_fitter import MeshFitter
from face_tracker_ros.training.labels.photo_fit import PhotoFit, save_fits
from face_tracker_ros.training.labels.teacher import IBUG_70

JAW = 17
FIRST_EDGE = 36
"""From here on, the named points lie on lids, lips and pupils, which both meshes mark alike."""
IRIS_RIMS = [*range(469, 473), *range(474, 478)]
MAX_DISAGREEMENT = 0.025
MAX_MISS_M = 0.002


def fit_photos(data: Path, work: Path) -> None:
    """Write `fits.npz`, for the photographs on whose two mirror images the teacher agrees."""
    teacher = dict(np.load(work / "teacher.npz"))
    sure = teacher["disagreement"] < MAX_DISAGREEMENT
    files, meshes_px = teacher["files"][sure], teacher["points"][sure]
    used, fitter = correspond(HeadMesh(data), files, meshes_px, teacher["mirror"])
    fits = {}
    for file, points_px in zip(tqdm(files, "fitting"), meshes_px, strict=True):
        fit, miss_m = fitter.fit(points_px[used])
        if miss_m < MAX_MISS_M:
            fits[str(file)] = fit
    save_fits(work / "fits.npz", fits)


def correspond(
    mesh: HeadMesh, files: np.ndarray, meshes_px: np.ndarray, mirror: np.ndarray
) -> tuple[np.ndarray, MeshFitter]:
    """Find the place on our mesh that each of the teacher's points marks. Returns those in use, and their fitter.

    One view cannot tell a tilt of the head from a difference in markup. London's frontal portraits settle it:
    on average they show the average head, level. Turned faces then give each point its depth.
    """
    named = IBUG_70[JAW:]
    used = np.concatenate([named, np.setdiff1d(np.arange(len(mirror)), [*named, *IRIS_RIMS])])
    twin = (mirror[used][:, None] == used).argmax(1)
    edges = slice(FIRST_EDGE - JAW, len(named))
    level = meshes_px[np.char.startswith(files, "london/neutral_front")][:, used]
    fitter = MeshFitter(mesh, mesh.landmarks[FIRST_EDGE:70], np.zeros(3), np.array(0.002))
    fits, points_px = [fitter.fit(points[edges], FRONTAL)[0] for points in level], level
    for last in (False, True):
        vertices, offsets, scatter_m = nearest_vertices(mesh, fits, points_px, twin)
        offsets[edges] = 0
        sigma_m = np.where(np.arange(len(used)) < len(named), 0.0012, 0.0025 + 1.5 * scatter_m)
        fitter = MeshFitter(mesh, vertices, offsets, sigma_m)
        if not last:
            points_px = meshes_px[:: max(1, len(meshes_px) // 400), used]
            fits = [fitter.fit(points)[0] for points in points_px]
    return used, fitter


def nearest_vertices(
    mesh: HeadMesh, fits: list[PhotoFit], points_px: np.ndarray, twin: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each point, the vertex that projects nearest to it in all the fits, the offset left, and the scatter."""
    named = mesh.landmarks[JAW:70]
    candidates = np.union1d(np.flatnonzero((mesh.part == Part.FACE) & mesh.exposed_in_front), named)
    candidates = np.union1d(candidates, mesh.mirror[candidates])
    scales = np.array([fit.px_per_m for fit in fits])[:, None, None]
    centres = np.array([fit.centre_px for fit in fits])[:, None]
    seen = np.array([fit.project(mesh.vertices(fit.identity, fit.expression)[candidates]) for fit in fits])
    seen, wanted = (seen - centres) / scales, (points_px - centres) / scales
    cost = (seen**2).sum((0, 2)) - 2 * np.tensordot(wanted, seen, ((0, 2), (0, 2)))
    chosen = (cost + cost[twin][:, np.searchsorted(candidates, mesh.mirror[candidates])]).argmin(1)
    chosen[: len(named)] = np.searchsorted(candidates, named)
    misses = wanted - seen[:, chosen]
    views = np.array([fit.rotation[:2] for fit in fits]).reshape(-1, 3)
    # Across the face the offset is well seen. In depth it would learn the teacher's flat idea of a head.
    stiffness = np.diag([len(fits), 0, 0])
    offsets = np.linalg.solve(views.T @ views + stiffness, views.T @ misses.transpose(0, 2, 1).reshape(len(views), -1))
    offsets = (offsets.T + offsets.T[twin] * (1, -1, 1)) / 2
    return candidates[chosen], offsets, np.median(np.linalg.norm(misses - np.median(misses, 0), axis=2), axis=0)
