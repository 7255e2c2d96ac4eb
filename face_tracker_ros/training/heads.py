"""The ICT head mesh in the face frame, and the 238 of its vertices that the tracker follows."""

from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import cKDTree

from face_tracker_ros.errors import InputError
from face_tracker_ros.model.shape import IDENTITY_MODES, POINTS, SEARCHED, ShapeModel
from face_tracker_ros.synthetic.raster import Surface, lit

ICT_FILE = "ict_facekit/ict_facekit.npz"
IDENTITIES = 64
BLEND_SHAPES = 53
GAZES = ("gazeLeft", "gazeRight", "gazeUp", "gazeDown")
FULL_GAZE_RAD = 0.6
NARROW_FACE = 6706
SELLION = 27
BROW_SHIFT_M = (0, -0.002, -0.0045)
"""ICT marks the ridge above the right brow. On average the hair begins here."""


class Part(IntEnum):
    FACE = 0
    HEAD = 1
    MOUTH = 2
    LEFT_SOCKET = 3
    RIGHT_SOCKET = 4
    GUMS = 5
    TEETH = 6
    LEFT_EYE = 7
    LEFT_IRIS = 8
    RIGHT_EYE = 9
    RIGHT_IRIS = 10


class HeadMesh:
    """`neutral + a @ identity + b @ expression`, in metres, with a ~ N(0, 1) and b in 0..1.

    No identity mode moves the sellion or turns the searched points as a whole. A head's frame is then
    defined by its own face, which is all that a camera sees.
    """

    def __init__(self, data: Path) -> None:
        path = data / ICT_FILE
        if not path.is_file():
            raise InputError(f"The ICT head model is missing: {path}")
        ict = dict(np.load(path))
        neutral, identity, blends = (
            array[..., [2, 0, 1]].astype(np.float32) / 100
            for array in (ict["neutral"], ict["identity"][:IDENTITIES], ict["expression"][:BLEND_SHAPES])
        )
        self.part = np.searchsorted(ict["part_vertex_start"], np.arange(len(neutral)), "right") - 1
        self.triangles, self.triangle_part = ict["faces"], ict["face_part"]
        self.uv, self.triangle_uv = ict["uv"], ict["face_uv"]
        self.mirror = cKDTree(neutral).query(neutral * (1, -1, 1))[1]
        self.neutral = np.ascontiguousarray(neutral - neutral[ict["landmarks68"][SELLION]])
        self.normals = Surface(self.triangles, len(neutral)).normals(self.neutral)
        self.exposed_in_front = self.exposed((1, 0, 0))
        named = [*ict["jaw_right"], ict["landmarks68"][8], *self.mirror[ict["jaw_right"][::-1]]]
        brows = self.neutral[ict["landmarks68"][17:22]] + BROW_SHIFT_M
        brows = cKDTree(self.neutral).query(brows)[1]
        named += [*brows, *self.mirror[brows[::-1]]]
        named += [*ict["landmarks68"][27:], self._pupil(Part.RIGHT_EYE), self._pupil(Part.LEFT_EYE)]
        self.landmarks = self._choose_points(named)
        self.identity = np.ascontiguousarray(self._without_rigid_motion(identity))
        self.expression = np.ascontiguousarray(np.concatenate([blends, self._gazes()]))
        self.expression_names = [*map(str, ict["expression_names"][:BLEND_SHAPES]), *GAZES]

    def vertices(self, identity: np.ndarray, expression: np.ndarray) -> np.ndarray:
        vertices = self.neutral + np.tensordot(identity.astype(np.float32), self.identity, 1)
        for index in np.flatnonzero(expression > 0.02):
            vertices += np.float32(expression[index]) * self.expression[index]
        return vertices

    def exposed(self, towards: ArrayLike) -> np.ndarray:
        """Which vertices of the neutral head can be seen from far away in this direction."""
        return lit(self.neutral, self.triangles, np.asarray(towards, float), 0.0005, 0.002)

    def _pupil(self, eye: Part) -> int:
        return int(np.where(self.part == eye, self.neutral[:, 0], -np.inf).argmax())

    def _gazes(self) -> np.ndarray:
        """ICT's shapes move the lids alone. These turn both eyeballs, to first order."""
        gazes = np.zeros((len(GAZES), *self.neutral.shape), np.float32)
        for eye in (Part.LEFT_EYE, Part.RIGHT_EYE):
            ball = self.part == eye
            radii = self.neutral[ball] - (self.neutral[ball].min(0) + self.neutral[ball].max(0)) / 2
            for gaze, axis in zip(gazes, ((0, 0, 1), (0, 0, -1), (0, -0.6, 0), (0, 0.6, 0)), strict=True):
                gaze[ball] = FULL_GAZE_RAD * np.cross(axis, radii)
        return gazes

    def _choose_points(self, named: list[int]) -> np.ndarray:
        """After the named points, spread mirror pairs evenly: over the features, then round the outside."""
        x, y, z = self.neutral.T
        exposed = self.exposed_in_front | self.exposed((0, 1, 0)) | self.exposed((0, -1, 0))
        skin = exposed & (self.part <= Part.HEAD) & ((y > 0.006) | (abs(y) < 1e-4))
        face = skin & (np.arange(len(x)) < NARROW_FACE) & (x > -0.05) & (z < 0.045) & (z > -0.116)
        nose = face & (x > -0.006) & (z < 0.005) & (z > -0.05)
        around = skin & (x > -0.115) & (z > -0.125) & (z < 0.08) & ((z > -0.075) | (x > -0.075))
        points = named
        for region, count in ((nose, 90), (face, SEARCHED), (around, POINTS)):
            points += self._spread(points, np.flatnonzero(region), count - len(points))
        return np.array(points)

    def _spread(self, taken: list[int], candidates: np.ndarray, count: int) -> Iterator[int]:
        gap = cKDTree(self.neutral[taken]).query(self.neutral[candidates])[0]
        while count:
            allowed = (self.mirror[candidates] == candidates) | (count > 1)
            best = candidates[(gap * allowed).argmax()]
            pair = sorted({int(best), int(self.mirror[best])})
            count -= len(pair)
            gap = np.minimum(gap, np.linalg.norm(self.neutral[candidates] - self.neutral[best], axis=1))
            yield from pair

    def _without_rigid_motion(self, modes: np.ndarray) -> np.ndarray:
        searched = self.landmarks[:SEARCHED]
        turns = np.cross(np.eye(3)[:, None], self.neutral - self.neutral[searched].mean(0))
        offsets = modes[:, searched].reshape(len(modes), -1)
        angles = np.linalg.lstsq(turns[:, searched].reshape(3, -1).T, offsets.T, rcond=None)[0]
        modes = modes - np.tensordot(angles.T, turns, 1).astype(np.float32)
        return modes - modes[:, self.landmarks[SELLION], None]


class PointMesh(HeadMesh):
    """A model's own 238 points, with no surface. It serves to fit labels where the ICT head is not at hand."""

    _SPAN = 4
    """A blend shape at its full weight is this many standard deviations of a mode."""

    def __init__(self, shape: ShapeModel) -> None:
        self.neutral, self.landmarks = shape.mean, np.arange(POINTS)
        self.identity = np.pad(shape.modes[:IDENTITY_MODES], ((0, IDENTITIES - IDENTITY_MODES), (0, 0), (0, 0)))
        self.expression = self._SPAN * np.concatenate([shape.modes[IDENTITY_MODES:], -shape.modes[IDENTITY_MODES:]])
        self.expression_names = [f"mode{number}" for number in range(len(self.expression))]

    @classmethod
    def blends(cls, modes: np.ndarray) -> np.ndarray:
        return np.r_[modes, -modes].clip(0) / cls._SPAN


def load_mesh(data: Path | None, model: Path | None) -> HeadMesh:
    return PointMesh(ShapeModel.load(model)) if data is None and model else HeadMesh(data or Path())
