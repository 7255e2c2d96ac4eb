"""The artificial driver's mesh: a thinned head on a plain pair of shoulders, unwrapped like a globe."""

from typing import NamedTuple

import numpy as np

from face_tracker_ros.model.shape import IDENTITY_MODES, POINTS
from face_tracker_ros.synthetic.people import Swatch
from face_tracker_ros.synthetic.raster import grid_triangles
from face_tracker_ros.training.heads import NARROW_FACE, HeadMesh, Part
from face_tracker_ros.training.shape import mesh_modes
from face_tracker_ros.training.texture.decimate import decimate

VERTICES = 2600
PHOTOGRAPHED = -1
GLOBE_CENTRE_M = np.array([-0.095, 0.0, -0.02])
COLLAR_M = -0.15

GESTURES = (
    {"eyeBlink_R": 1.0},
    {"eyeBlink_L": 1.0},
    {"jawOpen": 0.8, "mouthUpperUp": 0.15},
    {"mouthSmile": 0.7, "cheekSquint": 0.3},
    {"gazeLeft": 0.6},
)
"""For each of the driver's modes of expression, the weights of the blend shapes whose names begin so."""

_RING_POINTS = 41
_RINGS_M = ((-0.172, 0.082, 0.115), (-0.2, 0.098, 0.18), (-0.235, 0.11, 0.215), (-0.3, 0.12, 0.235), (-0.6, 0.12, 0.24))
"""Below the collar: the height, half the depth and half the width of the shirt."""


class Bust(NamedTuple):
    """The first vertices are the landmarks."""

    mean: np.ndarray
    modes: np.ndarray
    triangles: np.ndarray
    swatch: np.ndarray
    """Each vertex's plain colour, or `PHOTOGRAPHED`."""
    source: np.ndarray
    """Each vertex's index in the head mesh."""

    @property
    def skin(self) -> np.ndarray:
        """The triangles that take their colour from photographs."""
        return self.triangles[self.swatch[self.triangles[:, 0]] == PHOTOGRAPHED]

    @property
    def follows_head(self) -> np.ndarray:
        """The neck twists between the collar and the lowest landmark."""
        level = _level(self.mean)
        return np.where(self.swatch == Swatch.SHIRT, 0, np.interp(level, (COLLAR_M, level[:POINTS].min()), (0, 1)))

    def joined(self, other: "Bust") -> "Bust":
        other = other._replace(triangles=other.triangles + len(self.mean))
        return Bust(*map(np.concatenate, zip(self, other, strict=True), (0, 1, 0, 0, 0)))


def globe(points: np.ndarray) -> np.ndarray:
    """Longitude and latitude as column and row in 0..1, spaced so that the face gets most of the texture."""
    x, y, z = (points - GLOBE_CENTRE_M).T
    longitude, latitude = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    column, row = np.arctan(longitude) / np.arctan(np.pi), -np.arctan(latitude) / np.arctan(np.pi / 2)
    return 0.5 + 0.5 * np.column_stack([column, row])


def make_bust(mesh: HeadMesh) -> Bust:
    weights = [
        [sum(weight for start, weight in gesture.items() if name.startswith(start)) for name in mesh.expression_names]
        for gesture in GESTURES
    ]
    gestures = np.tensordot(np.array(weights, np.float32), mesh.expression, 1)
    modes = np.concatenate([mesh_modes(mesh)[:IDENTITY_MODES], gestures])
    triangles, swatch = _thinned(mesh, np.stack([mesh.neutral, mesh.neutral + gestures[:3].sum(0)]))
    # A vertex on the border between two colours becomes two.
    corners = np.dstack([triangles, swatch[:, None].repeat(3, 1)]).reshape(-1, 2).tolist()
    keys = [(vertex, PHOTOGRAPHED) for vertex in mesh.landmarks.tolist()] + sorted(map(tuple, corners))
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    source, colours = np.array(list(numbers)).T
    triangles = np.array([numbers[tuple(corner)] for corner in corners]).reshape(-1, 3)
    head = Bust(mesh.neutral[source], modes[:, source], triangles, colours, source)
    return head.joined(_teeth(mesh, modes)).joined(_shirt(mesh, modes))


def _level(points: np.ndarray) -> np.ndarray:
    """Height above a plane that slopes down to the front, as a collar does."""
    return points[..., 2] + 0.4 * (points[..., 0] + 0.115)


def _thinned(mesh: HeadMesh, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What can be seen of the head above the collar: its triangles, and the swatch of each."""
    centres, part = mesh.neutral[mesh.triangles].mean(1), mesh.triangle_part
    eye = np.isin(part, (Part.LEFT_EYE, Part.RIGHT_EYE, Part.LEFT_SOCKET, Part.RIGHT_SOCKET)) & (centres[:, 0] > -0.03)
    shown = eye | ((part <= Part.MOUTH) & (_level(centres) > COLLAR_M - 0.01))
    face = np.arange(len(mesh.part)) < NARROW_FACE
    importance = np.select([face, mesh.part <= Part.HEAD, mesh.part == Part.MOUTH], [1.5, 0.3, 0.05], 2.0)
    triangles, origins = decimate(shapes, mesh.triangles[shown], importance, mesh.landmarks, VERTICES)
    return triangles, np.where(part[shown][origins] == Part.MOUTH, Swatch.MOUTH, PHOTOGRAPHED)


def _teeth(mesh: HeadMesh, modes: np.ndarray) -> Bust:
    """The upper row as one band, which moves as the head's own teeth do."""
    across = np.linspace(-0.026, 0.026, 9)
    rows = np.array([[(-0.002 - 32 * y * y, y, z) for y in across] for z in (-0.058, -0.0725)])
    upper = np.flatnonzero((mesh.part == Part.TEETH) & (mesh.neutral[:, 2] > -0.064))
    nearest = upper[np.linalg.norm(rows.reshape(-1, 1, 3) - mesh.neutral[upper], axis=2).argmin(1)]
    return _sheet(rows, modes[:, nearest], Swatch.TEETH)


def _shirt(mesh: HeadMesh, modes: np.ndarray) -> Bust:
    """Rings from inside the neck down to the waist. The upper ones follow the neck's own shape."""
    angles = np.linspace(-np.pi, np.pi, _RING_POINTS)
    around = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    neck = np.flatnonzero((mesh.part <= Part.HEAD) & (abs(_level(mesh.neutral) - COLLAR_M) < 0.005))
    centre = (mesh.neutral[neck].min(0) + mesh.neutral[neck].max(0)) / 2
    bearings = np.arctan2(*(mesh.neutral[neck] - centre).T[1::-1])
    blend = np.exp(60 * np.cos(angles[:, None] - bearings))
    blend /= blend.sum(1, keepdims=True)
    collar, collar_modes = blend @ mesh.neutral[neck], blend @ modes[:, neck]
    collar_modes[IDENTITY_MODES:] = 0
    rings = [collar - 0.01 * around, collar + 0.005 * around + (0, 0, 0.003), collar + 0.012 * around - (0, 0, 0.006)]
    for height, depth, width in _RINGS_M:
        slope = np.outer(around[:, 0], (0, 0, -0.03))
        rings.append((centre[0], 0, height) + around * (depth, width, 0) + slope)
    rigid = collar_modes.mean(1, keepdims=True).repeat(_RING_POINTS, 1)
    ring_modes = [collar_modes] * 4 + [rigid] * (len(rings) - 4)
    return _sheet(np.array(rings), np.concatenate(ring_modes, axis=1), Swatch.SHIRT)


def _sheet(rows: np.ndarray, modes: np.ndarray, swatch: Swatch) -> Bust:
    """A grid of vertices (rows, columns, 3), from the top and from the person's right."""
    count, triangles = rows.size // 3, grid_triangles(*rows.shape[:2])
    return Bust(rows.reshape(-1, 3), modes, triangles, np.full(count, swatch), np.zeros(count, int))
