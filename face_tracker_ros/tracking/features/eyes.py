"""Gaze and lids, from a crop of each eye."""

import math
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from face_tracker_ros.model import eyes as spec
from face_tracker_ros.model.closeups import Feature
from face_tracker_ros.model.shape import RIGHT_EYE, ShapeModel
from face_tracker_ros.tracking.features.closeups import SAY, Cropper
from face_tracker_ros.tracking.features.eye_memory import EyeMemory
from face_tracker_ros.tracking.fitting.fit import Fit
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.geometry.head import Point

OPEN_LOGIT, CLOSED_LOGIT = -3.5, 1.0
"""Between these, eyes are called neither. Real shut eyes often reach only 0, and open ones about -10."""
WINK_LOGIT = 2.0
SHARED_ERROR = 0.6
"""The share of the gaze error's variance that both eyes have in common."""
LEAST_ERROR_DEG = 3.0
"""No picture shows how a person's line of sight lies to their eye's own axis."""

EyeState = Literal["open", "closed"]


class Gaze(NamedTuple):
    """In the camera's optical frame."""

    direction: np.ndarray
    """A unit vector."""
    origin: np.ndarray
    """Between the eyes, in metres."""
    error_deg: float
    """The error to expect."""

    @property
    def to_camera_deg(self) -> float:
        """The angle between the gaze and the line to the lens."""
        return angle_deg(self.direction.tolist(), (-self.origin).tolist())


class Eyes(NamedTuple):
    gaze: Gaze | None = None
    state: EyeState | None = None
    openness: tuple[float | None, float | None] = (None, None)
    """Of the right and the left eye."""
    closed_logit: float | None = None
    gap_px: float = 0.0
    """Between the lids, in the crops. Both are of the eyes that can be seen."""


class EyeReader:
    def __init__(self, folder: Path, shape: ShapeModel) -> None:
        self._network = spec.load_eyes(folder)
        self._cropper = Cropper(
            [Feature(RIGHT_EYE, spec.ANCHORS)], shape, (spec.HEIGHT_PX, spec.WIDTH_PX), spec.PX_PER_M
        )

    def read(self, frame: Frame, fit: Fit, precision: np.ndarray, memory: EyeMemory) -> Eyes:
        """Also sharpens the fit's points of the eyes in place, and takes their confidence if they are hidden."""
        framer, crops = self._cropper.framer, self._cropper.cut(frame, fit)
        seen = memory.read(frame, crops, self._run)
        framer.blend(seen, (spec.POINTS.start, 3, spec.VISIBLE, 0), fit.points, precision, fit.confidence, SAY, True)
        rows = {eye: row for eye, row in enumerate(seen.tolist()) if row[spec.VISIBLE] > 0}
        if not rows:
            return Eyes()
        logits = [row[spec.CLOSED] for row in rows.values()]
        mean_logit = sum(logits) / len(logits)
        # One eye that is surely open makes a wink.
        logit = min(mean_logit, min(logits) + WINK_LOGIT)
        state: EyeState | None = "open" if logit < OPEN_LOGIT else "closed" if logit > CLOSED_LOGIT else None
        right, left = (1 / (1 + math.exp(-rows[eye][spec.OPENNESS])) if eye in rows else None for eye in (0, 1))
        looking = {eye: row for eye, row in rows.items() if row[spec.CLOSED] < 0}
        gaze = self._gaze(looking) if looking and state != "closed" else None
        return Eyes(gaze, state, (right, left), logit, sum(map(_gap_px, rows.values())) / len(rows))

    def _run(self, crops: np.ndarray) -> np.ndarray:
        return self._network(crops, facing=self._cropper.framer.facing)[0]

    def _gaze(self, rows: dict[int, list[float]]) -> Gaze:
        """The eyes' mean, by their precisions."""
        framer = self._cropper.framer
        right, left = framer.centre(0), framer.centre(1)
        x = y = z = total = 0.0
        for eye, row in rows.items():
            weight = math.exp(-2 * row[spec.LOG_GAZE_ERROR])
            u, v, w = framer.direction(eye, *row[spec.GAZE])
            x, y, z, total = x + weight * u, y + weight * v, z + weight * w, total + weight
        length, variance = math.hypot(x, y, z) or 1, (1 + SHARED_ERROR * (len(rows) - 1)) / total
        origin = np.array([(a + b) / 2 for a, b in zip(right, left, strict=True)])
        error_deg = math.hypot(math.degrees(math.sqrt(variance)), LEAST_ERROR_DEG)
        return Gaze(np.array((x / length, y / length, z / length)), origin, error_deg)


def _gap_px(row: list[float]) -> float:
    _, upper_outer, upper_inner, _, lower_inner, lower_outer, _ = row[spec.POINTS][1::3]
    return (lower_outer + lower_inner - upper_outer - upper_inner) / 2


def angle_deg(a: Point, b: Point) -> float:
    (ax, ay, az), (bx, by, bz) = a, b
    across = math.hypot(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)
    return math.degrees(math.atan2(across, ax * bx + ay * by + az * bz))
