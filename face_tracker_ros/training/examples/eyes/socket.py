"""The skin round a right eye, as two sheets that meet at the lids' margins and can open and close.

All is in the face frame, in millimetres. A photograph gives the margins their shape and the skin its texture.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import map_coordinates

from face_tracker_ros.synthetic.raster import rasterise
from face_tracker_ros.training.examples.pack import Photo
from face_tracker_ros.training.heads import HeadMesh, Part

BALL_MM = 12.0
PUPIL_MM = 10.1
"""From the ball's centre to where the cornea makes the pupil appear."""
CORNERS_AHEAD_MM = 5.3
"""Of the ball's centre. It follows from how the pupil shifts as a head turns while it looks into the lens."""
LID_MM = 14.0

ACROSS = np.r_[-1.1, -0.8, -0.55, -0.35, -0.2, -0.08, np.linspace(0, 1, 17), 1.08, np.linspace(1.2, 1.9, 8)]
"""The sheets' columns: 0 at the outer corner, and 1 at the inner one."""
OUTWARD_MM = np.array([0, 0, 0.7, 1.4, 1.41, 1.42, 1.43, 2.4, 3.6, 5, 7, 9.5, 12, 15, 19, 24, 30, 38])
"""Their rows. The first lies on the ball, behind the margin. Those at 1.4 are the skin that a fold tucks away."""
_MAP_FROM_MM, _MAP_PX = np.array([-80.0, -50.0]), 100
_SIDES = np.array([1.0, -1.0])[:, None, None]
WITHIN = np.sqrt((4 * ACROSS * (1 - ACROSS)).clip(0))
"""1 in the middle of the eye, and 0 at its corners and beyond."""
_TUCKED = np.interp(OUTWARD_MM, (1.4, 1.43), (1, 0))[:, None]


class Lids(NamedTuple):
    """How the lids have moved since the photograph."""

    upper_mm: float = 0.0
    lower_mm: float = 0.0
    aside_mm: float = 0.0
    closure: float = 0.0
    """The share of the gap that is then shut."""
    squeeze: float = 0.0
    """From 0 to 1: how hard the cheek and the brow press in."""
    brow_mm: float = 0.0
    slant_mm: float = 0.0
    """How much higher the inner corner has become than the outer, as in somebody else."""
    carried: tuple[float, float] = (0.8, 0.25)
    """How far the outer and the inner corner go with the lids. The slit tilts by about 4 degrees in a look 20 down."""


class Socket:
    def __init__(self, mesh: HeadMesh, photo: Photo) -> None:
        """The photograph must show the right eye open, and looking into the lens."""
        fit = self._fit = photo.fit
        head = mesh.vertices(fit.identity, fit.expression)
        self.face_points = head[mesh.landmarks]
        self._origin = 1000 * self.face_points[[36, 39]].mean(0)
        self._origin_px = fit.points_px[[36, 39]].mean(0)
        self.px_per_mm = fit.focal_px / fit.posed(self._origin / 1000)[2] / 1000
        self._relief = _relief(mesh, 1000 * head)
        self.gaze = -fit.rotation[2].astype(float)
        pupil_px = _iris_centre(photo.grey, fit.points_px[36:42], fit.points_px[68], self.px_per_mm)
        ahead = self._origin[0] - CORNERS_AHEAD_MM
        optical = optical_axis(self.gaze)
        self.centre = (
            self._unprojected(pupil_px[None], np.array([ahead + PUPIL_MM * optical[0]]))[0] - PUPIL_MM * optical
        )
        marks = 1000 * self.face_points[36:42]
        for _ in range(3):
            marks = self._unprojected(fit.points_px[36:42], self._height(marks[:, 1], marks[:, 2]))
        self.width_mm = marks[3, 1] - marks[0, 1]
        self._marks_across = ((marks[:, 1] - marks[0, 1]) / self.width_mm).clip(0, 1)
        self._y = marks[0, 1] + self.width_mm * ACROSS
        self._chord = np.interp(ACROSS, (0, 1), marks[[0, 3], 2])
        self._margins = np.array([self._chord + self._arch(marks, pair) for pair in ([1, 2], [5, 4])])
        self.rest = self.sheets(Lids())

    @property
    def gap_mm(self) -> float:
        return float((self._margins[0] - self._margins[1]).max())

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """Where the photograph shows these points."""
        return self._origin_px + self.px_per_mm * (points - self._origin) @ self._fit.rotation[:2].T

    def sheets(self, lids: Lids) -> np.ndarray:
        """(upper and lower, row, column, 3)."""
        carried = np.interp(ACROSS, (-0.6, 0, 1, 1.4), (0, *lids.carried, 0))
        opening = (self._margins[0] - self._margins[1]).clip(0)
        arch = 0.5 * (opening / opening.max() + WITHIN**2)
        leaning = self._chord + np.array([
            np.interp(ACROSS - WITHIN**2 * share * lids.aside_mm / self.width_mm, ACROSS, margin - self._chord)
            for share, margin in zip((1, 0.4), self._margins, strict=True)
        ])  # fmt: skip
        drift = carried * (lids.upper_mm + lids.lower_mm) / 2
        lower = leaning[1] + drift + arch * (lids.lower_mm - drift)
        upper = np.maximum(leaning[0] + drift + arch * (lids.upper_mm - drift), lower + 0.1 * opening)
        lower = lower + lids.closure * (upper - lower) * (0.08 + 0.45 * lids.squeeze)
        upper = upper + lids.closure * (lower - upper)
        moved = (
            np.array([upper, lower]) - lids.closure * (1 - lids.squeeze) * (0.7 * arch + 1.8 * carried) - self._margins
        )
        follows = np.exp(-OUTWARD_MM[:, None] / np.array([9, 7 + 12 * lids.squeeze])[:, None, None])
        # A lid that sinks unfolds. The skin above the fold follows it only a little.
        follows = follows * np.where((_SIDES > 0) & (moved[:, None] < 0), 0.45 + 0.3 * lids.squeeze, 1)
        follows = np.maximum(follows, _TUCKED + (1 - _TUCKED) * follows * (OUTWARD_MM[:, None] < 1.43))
        z = self._margins[:, None] + _SIDES * OUTWARD_MM[:, None] + follows * moved[:, None]
        z[0] += (lids.brow_mm - 4 * lids.squeeze) * np.interp(OUTWARD_MM, (2, 12), (0, 1))[:, None]
        z += lids.slant_mm * (ACROSS.clip(-0.3, 1.2) - 0.5) * np.exp(-OUTWARD_MM / 12)[:, None]
        y = np.broadcast_to(self._y, z.shape)
        x = self._height(y, z)
        on_ball = np.sqrt((BALL_MM**2 - (y[:, 0] - self.centre[1]) ** 2 - (z[:, 0] - self.centre[2]) ** 2).clip(0))
        x[:, 0] -= WITHIN.clip(max=0.5) * 2 * (x[:, 0] - self.centre[0] - on_ball + 0.3).clip(0, 2.5)
        return np.stack([x, y, z], 3)

    def marks(self, sheets: np.ndarray) -> np.ndarray:
        """The six landmarks of the lids."""
        return np.array([
            [np.interp(across, ACROSS, axis) for axis in sheets[side, 1].T]
            for across, side in zip(self._marks_across, (0, 0, 0, 0, 1, 1), strict=True)
        ])  # fmt: skip

    def under_lids_mm(self, sheets: np.ndarray, points: np.ndarray) -> np.ndarray:
        """How far these points lie below the upper margin, and above the lower one, as seen from ahead."""
        upper, lower = (np.interp(points[:, 1], self._y, margin) for margin in sheets[:, 1, :, 2])
        return np.array([upper - points[:, 2], points[:, 2] - lower])

    def _arch(self, marks: np.ndarray, pair: list[int]) -> np.ndarray:
        across = np.sort(self._marks_across[pair].clip((0.15, 0.55), (0.45, 0.85)))
        heights = marks[pair, 2] - np.interp(across, (0, 1), marks[[0, 3], 2])
        fullness = PchipInterpolator(across, heights / (across * (1 - across)) ** 0.85)
        return fullness(ACROSS.clip(0.1, 0.9)) * (ACROSS * (1 - ACROSS)).clip(0) ** 0.85

    def _height(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """The head's own surface, but near the ball, where the lids wrap round it."""
        skin = map_coordinates(self._relief, [z - _MAP_FROM_MM[1], y - _MAP_FROM_MM[0]], order=1, mode="nearest")
        aside = (y - self.centre[1]) ** 2 + (z - self.centre[2]) ** 2
        shell = self.centre[0] + np.sqrt((LID_MM**2 - aside).clip(0)) - 0.5 * (aside - LID_MM**2).clip(0)
        return np.logaddexp(skin - 5 * np.exp(-((aside / 120) ** 2)), shell)

    def _unprojected(self, pixels: np.ndarray, x: np.ndarray) -> np.ndarray:
        """The points at these depths that the photograph shows at these pixels."""
        axes = self._fit.rotation[:2]
        flat = (pixels - self._origin_px) / self.px_per_mm - np.outer(x - self._origin[0], axes[:, 0])
        return np.column_stack([x, self._origin[1:] + np.linalg.solve(axes[:, 1:], flat.T).T])


def optical_axis(gaze: np.ndarray, outward_deg: float = 4.5) -> np.ndarray:
    """The eye's own axis lies further from the nose than the line of sight does."""
    axis = gaze - np.radians(outward_deg) * np.cross((0, 0, 1), gaze)
    return axis / np.linalg.norm(axis)


def _relief(mesh: HeadMesh, head_mm: np.ndarray) -> np.ndarray:
    """x over z and y, at a pixel to the millimetre."""
    drawn = mesh.triangles[np.isin(mesh.triangle_part, (Part.FACE, Part.RIGHT_EYE))]
    size = _MAP_PX, _MAP_PX
    x = 1000 - rasterise(head_mm[:, 1:] - _MAP_FROM_MM, 1000 - head_mm[:, 0], drawn, head_mm[:, :0], size)[1]
    return cv2.GaussianBlur(cv2.medianBlur(np.maximum(x, -90).astype(np.float32), 5), (0, 0), 1.5)


def _iris_centre(grey: np.ndarray, lids_px: np.ndarray, guess_px: np.ndarray, px_per_mm: float) -> np.ndarray:
    """The teacher draws a pupil towards the middle of the gap between the lids. The iris's rim tells better."""
    steps = np.linspace(-1.6, 1.6, 17)
    shifts = np.stack(np.meshgrid(steps, steps), 2).reshape(-1, 1, 1, 2) + np.array([0, -0.4])
    angles, radii = np.linspace(0, 2 * np.pi, 32, endpoint=False), np.array([5.5, 5.9, 6.3, 6.8])[:, None, None]
    ways = np.column_stack([np.cos(angles), np.sin(angles)])
    outline = lids_px.astype(np.float32)
    inside = [cv2.pointPolygonTest(outline, point, True) for point in (guess_px + 6 * px_per_mm * ways).tolist()]
    ways = ways[np.array(inside) > -0.4 * px_per_mm]
    if len(ways) < 4:
        return guess_px
    outer, inner = (
        map_coordinates(grey.astype(float), (guess_px + px_per_mm * (shifts + (radii + gap) * ways)).T[::-1], order=1).T
        for gap in (0.7, -0.7)
    )
    contrast = np.log((outer + 10) / (inner + 10)).mean(2)
    score = contrast / max(contrast.max(), 0.05) * 25 - np.square(shifts - (0, -0.4)).sum(3)[:, 0] / 0.7
    odds = np.exp(score - score.max() - 2 * (radii.ravel() - 6) ** 2).sum(1)
    return guess_px + px_per_mm * odds @ shifts.reshape(-1, 2) / odds.sum()
