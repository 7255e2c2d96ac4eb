"""Traces rays to a right eyeball, through its cornea. All is in the face frame, in millimetres."""

from typing import NamedTuple

import cv2
import numpy as np

from face_tracker_ros.training.examples.eyes.socket import BALL_MM
from face_tracker_ros.training.examples.skins import ramp

CORNEA_MM = 7.8
REFRACTION = 1 / 1.376


class Hits(NamedTuple):
    """For each ray."""

    hit: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    limbus_mm: np.ndarray
    """How far outside the iris's rim the ray meets the surface."""
    iris: np.ndarray
    """Where it then meets the iris, as a complex number from the middle."""


class Pigment(NamedTuple):
    """Greys, and the pupil's radius."""

    sclera: float
    iris: float
    pupil: float
    pupil_mm: float
    ring: float
    """How dark the iris's rim is, as a share of the iris's grey."""


def trace(origins: np.ndarray, way: np.ndarray, centre: np.ndarray, axis: np.ndarray, iris_mm: float) -> Hits:
    """Parallel rays along the unit vector `way`, to a ball whose optical axis is `axis`."""
    rim_mm = np.sqrt(BALL_MM**2 - iris_mm**2)
    cornea = centre + axis * (rim_mm - np.sqrt(CORNEA_MM**2 - iris_mm**2))
    to_ball, to_cornea = _reach(origins - centre, way, BALL_MM), _reach(origins - cornea, way, CORNEA_MM)
    reach = np.minimum(to_ball, to_cornea)
    hit = np.isfinite(reach)
    points, clear = origins[hit] + reach[hit, None] * way, (to_cornea < to_ball)[hit, None]
    normals = np.where(clear, (points - cornea) / CORNEA_MM, (points - centre) / BALL_MM)
    cosines = -(normals @ way)[:, None]
    bent = REFRACTION * way + (REFRACTION * cosines - np.sqrt(1 - REFRACTION**2 * (1 - cosines**2))) * normals
    along = (points - centre) @ axis
    on_iris = points - centre + bent * ((rim_mm - 0.9 - along) / np.minimum(bent @ axis, -0.05))[:, None]
    side = np.cross((0, 0, 1), axis)
    limbus_mm = np.sqrt((((points - centre) ** 2).sum(1) - along**2).clip(0)) - iris_mm + 99 * (along < 0)
    return Hits(hit, points, normals, limbus_mm, on_iris @ (side + 1j * np.cross(axis, side)) / np.linalg.norm(side))


def albedo(hits: Hits, pigment: Pigment, rng: np.random.Generator) -> np.ndarray:
    fibres = cv2.resize(rng.normal(0, 0.13, (1, 40)), (256, 1))[0][(np.angle(hits.iris) * 40.5).astype(int)]
    radius = abs(hits.iris)
    iris = pigment.iris * (1 + fibres + rng.normal(0, 0.06) * (radius - 3.5))
    iris *= 1 + (pigment.ring - 1) * ramp(hits.limbus_mm, -1.3, -0.3)
    iris += (pigment.pupil - iris) * ramp(radius, pigment.pupil_mm + 0.2, pigment.pupil_mm - 0.2)
    softness = rng.uniform(0.25, 0.7)
    return iris + (pigment.sclera - iris) * ramp(hits.limbus_mm, -softness, softness)


def glints(hits: Hits, way: np.ndarray, at_camera: bool, rng: np.random.Generator) -> np.ndarray:
    """The lamps and windows that the wet surface mirrors, in units of the sclera's grey."""
    mirrored = way - 2 * (hits.normals @ way)[:, None] * hits.normals
    shine = rng.uniform(0, 0.12) * (mirrored[:, 2] + 1) * rng.random()
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3])):
        lamp = rng.normal((0, 0, 0 if at_camera else 0.3), 0.15 if at_camera else 0.7) - way
        size = rng.uniform(0.1, 0.25) if at_camera or rng.random() < 0.6 else rng.uniform(0.25, 0.6)
        angles = np.linalg.norm(mirrored - lamp / np.linalg.norm(lamp), axis=1)
        shine = shine + min(0.06 / size**2, 2.5) * rng.uniform(0.4, 1.3) * ramp(angles, 1.3 * size, 0.6 * size)
    return shine


def _reach(origins: np.ndarray, way: np.ndarray, radius: float) -> np.ndarray:
    along = origins @ way
    square = along**2 - (origins**2).sum(1) + radius**2
    return np.where(square > 0, -along - np.sqrt(abs(square)), np.inf)
