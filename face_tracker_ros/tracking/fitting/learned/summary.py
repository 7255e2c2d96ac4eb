"""Reads the network's summary of a crop."""

import math
from typing import NamedTuple

import numpy as np

from face_tracker_ros.model import network as spec
from face_tracker_ros.model.shape import IDENTITY_MODES, MODES
from face_tracker_ros.tracking.geometry.head import CENTRE_AHEAD_M, CENTRE_UP_M, Head
from face_tracker_ros.tracking.geometry.view import View


class Summary(NamedTuple):
    faceness: float
    """The logit that the crop shows a face."""
    head: Head
    """The average person, roughly at the face's pose and with its expression."""
    rotation_error: float
    """The error to expect of that rotation, in radians."""


def read_summary(summary: np.ndarray, view: View) -> Summary:
    """In plain floats: NumPy's overhead on vectors of three would cost ten times as much."""
    focal_px, values = view.focal_px, summary[: spec.EXPRESSION.start].tolist()
    (fx, fy, fz, ux, uy, uz), (right, down) = values[spec.AXES], values[spec.SHIFT]
    log_zoom = min(max(values[spec.LOG_ZOOM], -1), 1)
    x, y = right * spec.CROP_PX / focal_px, down * spec.CROP_PX / focal_px
    # From the ray through the head's centre to the view's axis, to first order.
    fx, fy, fz = fx + x * fz, fy + y * fz, fz - x * fx - y * fy
    ux, uy, uz = ux + x * uz, uy + y * uz, uz - x * ux - y * uy
    length = math.hypot(fx, fy, fz) or 1.0
    fx, fy, fz = fx / length, fy / length, fz / length
    lx, ly, lz = uy * fz - uz * fy, uz * fx - ux * fz, ux * fy - uy * fx
    length = math.hypot(lx, ly, lz) or 1.0
    lx, ly, lz = lx / length, ly / length, lz / length
    ux, uy, uz = fy * lz - fz * ly, fz * lx - fx * lz, fx * ly - fy * lx
    distance = focal_px * view.span_m / spec.CROP_PX * math.exp(-log_zoom)
    translation = (
        x * distance - CENTRE_AHEAD_M * fx - CENTRE_UP_M * ux,
        y * distance - CENTRE_AHEAD_M * fy - CENTRE_UP_M * uy,
        distance - CENTRE_AHEAD_M * fz - CENTRE_UP_M * uz,
    )
    shape = np.zeros(MODES)
    shape[IDENTITY_MODES:] = summary[spec.EXPRESSION]
    head = Head(np.array((fx, lx, ux, fy, ly, uy, fz, lz, uz)).reshape(3, 3), np.array(translation), shape)
    return Summary(values[spec.FACENESS], head, math.exp(min(values[spec.LOG_ROTATION_SIGMA], 1)))
