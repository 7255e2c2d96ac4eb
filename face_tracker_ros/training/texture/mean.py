"""Builds the grey patches' mean texture, and each point's place and tangent plane on it."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from tqdm import tqdm

from face_tracker_ros.model.shape import SEARCHED
from face_tracker_ros.model.texture import PIXEL_M, TEXEL_M
from face_tracker_ros.training.heads import HeadMesh
from face_tracker_ros.training.labels.photo_fit import PhotoFit
from face_tracker_ros.training.labels.photos import held_out, read_image
from face_tracker_ros.training.texture.bust import Bust
from face_tracker_ros.training.texture.unwrap import Unwrapper, filled

SIZE_PX = 256
PHOTOGRAPHS = 1500


def texture_part(data: Path, fits: Mapping[str, PhotoFit], mesh: HeadMesh, bust: Bust) -> dict[str, np.ndarray]:
    unwrapper = Unwrapper(mesh, bust, SIZE_PX)
    surface = unwrapper.spread(bust.mean)
    texels = unwrapper.texels[:SEARCHED]
    tangents = [[_tangents(surface, texel, 1.5 * pixel_m / TEXEL_M + 2) for texel in texels] for pixel_m in PIXEL_M]
    return {
        "image": np.rint(_mean_texture(unwrapper, data, fits)).clip(0, 255).astype(np.uint8),
        "texels": texels.astype(np.float32),
        "tangents": np.array(tangents, np.float32),
    }


def _mean_texture(unwrapper: Unwrapper, data: Path, fits: Mapping[str, PhotoFit]) -> np.ndarray:
    """Each photograph counts alike whatever its exposure, and so does its mirror image."""
    files = [file for file in fits if not held_out(file)]
    total, weight = np.zeros((2, SIZE_PX, SIZE_PX), np.float32)
    face = np.s_[SIZE_PX // 3 : 3 * SIZE_PX // 4, SIZE_PX // 3 : 2 * SIZE_PX // 3]
    for index in tqdm(np.random.default_rng(0).permutation(len(files))[:PHOTOGRAPHS], "unwrapping"):
        texture, seen = unwrapper.unwrap(read_image(data / files[index]), fits[files[index]])
        total += seen * texture * (150 / (np.average(texture[face], weights=seen[face] + 1e-6) + 1))
        weight += seen
    total, weight = total + total[:, ::-1], weight + weight[:, ::-1]
    return filled((total / (weight + 1e-6))[..., None], (weight / (0.01 * weight.max())).clip(0, 1))[..., 0]


def _tangents(surface: np.ndarray, texel: np.ndarray, reach_px: float) -> np.ndarray:
    """The slope of the plane that fits the surface around a texel."""
    rows, columns = np.nonzero(surface.any(2))
    steps = np.column_stack([columns - texel[0], rows - texel[1], np.ones(len(rows))])
    weighted = steps.T * np.exp(-0.5 * (steps[:, :2] ** 2).sum(1) / reach_px**2)
    return np.linalg.solve(weighted @ steps, weighted @ surface[rows, columns])[:2]
