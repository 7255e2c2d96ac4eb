"""Draws a face mask or a scarf on a photographed or rendered head."""

import cv2
import numpy as np

from face_tracker_ros.synthetic.raster import Surface, rasterise
from face_tracker_ros.training.examples.eyewear import Projection
from face_tracker_ros.training.examples.skins import ramp
from face_tracker_ros.training.heads import HeadMesh, Part

_COLUMNS, _ROWS = 33, 25


class Masks:
    """The cloth is a sheet stretched over the face: in each direction from the neck, as far out as any skin near."""

    def __init__(self, mesh: HeadMesh) -> None:
        x, _, z = mesh.neutral.T
        self._skin = (mesh.part <= Part.HEAD) & (x > -0.11) & (z < 0.01) & (z > -0.15)
        self._sheet = Surface.grid(_ROWS, _COLUMNS)

    def draw(
        self,
        grey: np.ndarray,
        depth: np.ndarray,
        vertices: np.ndarray,
        points: np.ndarray,
        project: Projection,
        towards_camera: np.ndarray,
        scene: np.ndarray,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The image, and how much of each pixel the cloth hides."""
        down, across = np.meshgrid(np.linspace(0, 1, _ROWS), np.linspace(-1, 1, _COLUMNS), indexing="ij")
        cloth = self._stretched(vertices[self._skin], points, down, across, rng)
        light = towards_camera + rng.normal((0, 0, 0.5), 0.5)
        shade = 1 + rng.uniform(0.2, 0.7) * ((self._sheet.normals(cloth) @ light / np.linalg.norm(light)).clip(0) - 0.7)
        attributes = np.column_stack([across.ravel(), down.ravel(), shade])
        values, distance = rasterise(*project(cloth), self._sheet.triangles, attributes, (len(grey), grey.shape[1]))
        u, v, shade = cv2.split(values)
        print_px = np.float32(rng.uniform(40, 500))
        printed = cv2.remap(scene, u * print_px, v * print_px, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        pleats = (v * rng.uniform(3, 6) + rng.uniform(-0.8, 0.8) * u * u * (v - 0.5) + printed / 1500) % 1
        texture = 1 + rng.choice([0, 0.15, 0.4]) * (pleats - 0.5) + rng.choice([0.1, 0.2, 1.5]) * (printed / 255 - 0.45)
        texture *= 1 + rng.normal(0, 0.12) * ((abs(u) > 0.93) | (abs(v - 0.5) > 0.45))
        texture *= 1 - rng.choice([0, 0.3]) * ramp(abs(u), 0.03, 0)
        cover = cv2.GaussianBlur((distance < depth + 0.02).astype(np.float32), (3, 3), 0.6)
        tone = np.average(grey, weights=cover + 1e-9) * np.exp(
            rng.choice([-1.6, -0.5, 0, 0.3, 0.5, 0.7]) + rng.normal(0, 0.2)
        )
        cloth_grey = cv2.GaussianBlur((tone * shade * texture).astype(np.float32).clip(0, 255), (3, 3), 0.6)
        return grey * (1 - cover) + cloth_grey * np.minimum(cover * 4, 1), cover

    @staticmethod
    def _stretched(
        skin: np.ndarray, points: np.ndarray, down: np.ndarray, across: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        axis_m, reach = -0.09, rng.uniform(0.95, 1.45)
        top = rng.uniform(points[30, 2], points[28, 2]) if rng.random() < 0.85 else points[33, 2]
        top = np.minimum(top, -0.02 + 0.012 * np.exp(-((across / 0.2) ** 2))) - rng.uniform(0, 0.018) * across**2
        bottom = points[8, 2] - rng.uniform(0.005, 0.02) + rng.uniform(0, 0.04) * across**2
        z, bearing = top + down * (bottom - top), reach * across
        skin = skin[::3]
        skin_bearing, skin_radius = (
            np.arctan2(skin[:, 1], skin[:, 0] - axis_m),
            np.hypot(skin[:, 1], skin[:, 0] - axis_m),
        )
        gaps = ((bearing.reshape(-1, 1) - skin_bearing) * 0.08) ** 2 + (z.reshape(-1, 1) - skin[:, 2]) ** 2 / 2
        radius = (skin_radius - gaps * rng.uniform(15, 40)).max(1).reshape(z.shape) + 0.002
        radius += rng.uniform(0, 0.015) * np.sin(np.pi * down) * np.cos(across * np.pi / 2) ** 2
        return np.stack([axis_m + radius * np.cos(bearing), radius * np.sin(bearing), z], 2).reshape(-1, 3)
