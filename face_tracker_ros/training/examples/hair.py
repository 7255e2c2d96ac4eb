"""Draws long hair on a rendered head. It hides the ears and the outline, from which a pose is too easily read."""

import cv2
import numpy as np

from face_tracker_ros.synthetic.raster import Surface, rasterise
from face_tracker_ros.training.examples.eyewear import Projection
from face_tracker_ros.training.examples.skins import ramp
from face_tracker_ros.training.heads import HeadMesh, Part

_COLUMNS, _ROWS, _BEARINGS = 41, 24, 24
_AXIS_M, _STEP_M = -0.09, 0.014
"""The upright line round which the hair hangs, and the height of a row."""


class LongHair:
    """A sheet that lies on the skull, parts over the forehead, and hangs from wherever the head is widest."""

    def __init__(self, mesh: HeadMesh) -> None:
        self._skull = (mesh.part <= Part.HEAD) & (mesh.neutral[:, 2] > -0.04) & (mesh.neutral[:, 0] < 0.004)
        self._sheet = Surface.grid(_ROWS, _COLUMNS)

    def draw(
        self,
        grey: np.ndarray,
        depth: np.ndarray,
        vertices: np.ndarray,
        project: Projection,
        rotation: np.ndarray,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The image, and how much of each pixel the hair hides."""
        down, around = np.meshgrid(np.linspace(0, 1, _ROWS), np.linspace(0, 1, _COLUMNS), indexing="ij")
        sheet = self._hung(vertices[self._skull], around, rotation[1], rng)
        light = rng.normal((0, 0, 0.5), 0.5) - rotation[2]
        facing = abs(self._sheet.normals(sheet) @ light) / np.linalg.norm(light)
        shade = 0.5 + 0.5 * facing + rng.random() ** 2 * 1.5 * facing**12
        attributes = np.column_stack([around.ravel(), down.ravel(), shade])
        values, distance = rasterise(*project(sheet), self._sheet.triangles, attributes, (len(grey), grey.shape[1]))
        u, v, shade = cv2.split(values)
        strands = cv2.remap(rng.random((8, 256), np.float32), u * rng.uniform(80, 255), v * 7, cv2.INTER_LINEAR)
        edge = np.minimum(np.minimum(u, 1 - u) / rng.uniform(0.005, 0.06), (rng.uniform(0.55, 1) - v) / 0.1)
        cover = ramp(edge - strands, -0.1, 0.2) * (distance < depth + 0.004)
        tone = np.average(grey, weights=np.isfinite(depth) + 1e-9) * np.exp(rng.uniform(-2.6, 0.1))
        hair = tone * shade * (1 + rng.uniform(0.2, 1.2) * (strands - 0.5))
        return grey + np.where(np.isfinite(depth), cover, cover > 0) * (hair - grey), cover

    @staticmethod
    def _hung(skull: np.ndarray, around: np.ndarray, gravity: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        x, y, z = (skull - (_AXIS_M, 0, 0)).T
        top = z.max() + _STEP_M / 2
        rows, columns = ((top - z) / _STEP_M).astype(int) + 1, np.arctan2(y, x) / (2 * np.pi) * _BEARINGS
        widest = np.zeros((_ROWS, _BEARINGS), np.float32)
        np.maximum.at(widest, (rows, np.rint(columns).astype(int) % _BEARINGS), np.hypot(x, y))
        widest[1:] = np.maximum.accumulate(widest)[1:] + rng.uniform(0.001, 0.012)
        heights = top - _STEP_M * np.arange(_ROWS)[:, None]
        opened = ramp(heights, rng.uniform(0.06, 0.09), rng.uniform(-0.02, 0.04)) ** 0.7
        parting, (left, right) = rng.uniform(-0.45, 0.45), rng.uniform(0.6, 1.35, 2)
        first, last = parting + opened * (left - parting), parting - opened * (right + parting) + 2 * np.pi
        bearing = first + around * (last - first)
        known = np.arange(_BEARINGS) * 2 * np.pi / _BEARINGS
        radius = np.array(
            [np.interp(at, known, row, period=2 * np.pi) for at, row in zip(bearing, widest, strict=True)]
        )
        sheet = np.dstack(np.broadcast_arrays(_AXIS_M + radius * np.cos(bearing), radius * np.sin(bearing), heights))
        # The camera may be what is tilted, so the hair follows the picture's "down" only in part.
        return (sheet + (-heights).clip(0)[..., None] * rng.random() * (gravity - (0, 0, -1))).reshape(-1, 3)
