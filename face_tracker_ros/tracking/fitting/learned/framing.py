"""How well a head sits in its crop."""

import math

from face_tracker_ros.tracking.geometry._axes import upright_axes
from face_tracker_ros.tracking.geometry.head import Head
from face_tracker_ros.tracking.geometry.view import View

MAX_CROPS = 4
TO_START, TO_HOLD, TO_KEEP = 0.2, 0.3, 1.0
"""The most misframing for a new face's last crop, to use a view again in the next frame, and for any other crop."""


def misframing(view: View, head: Head) -> float:
    """0 for a head that is centred, upright and to scale. Above 1, a new crop gives a better fit."""
    x, y, z = head.centre
    px_per_m = view.focal_px / max(z, 1e-3)
    (cos, _, _), (sin, _, _), _ = upright_axes(head.rotation, (0, 0, 1)).tolist()
    zoom = math.log(px_per_m * view.span_m / view.size_px)
    return math.hypot(x * px_per_m / 9, y * px_per_m / 9, zoom / 0.22, math.atan2(sin, cos) / 0.3)
