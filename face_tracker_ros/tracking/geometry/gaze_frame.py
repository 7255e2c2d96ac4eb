"""The frame that looks along a gaze."""

import math
from collections.abc import Sequence

from face_tracker_ros.tracking.geometry.head import Point


def looking_quaternion(head: Sequence[float], gaze: Point | None) -> tuple[float, float, float, float]:
    """(x, y, z, w) of the face's optical frame, turned the shortest way until its z lies along the gaze.

    In plain floats: SciPy's rotations would cost a tenth of a frame.
    """
    a, b, c, d = head
    x, y, z, w = (a - b - c - d) / 2, (a + b - c + d) / 2, (a + b + c - d) / 2, (a - b + c + d) / 2
    if gaze is None:
        return x, y, z, w
    (fx, fy, fz), (gx, gy, gz) = (2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)), gaze
    a, b, c, d = fy * gz - fz * gy, fz * gx - fx * gz, fx * gy - fy * gx, 1 + fx * gx + fy * gy + fz * gz
    scale = 1 / (math.hypot(a, b, c, d) or 1)
    return (
        scale * (d * x + a * w + b * z - c * y),
        scale * (d * y - a * z + b * w + c * x),
        scale * (d * z + a * y - b * x + c * w),
        scale * (d * w - a * x - b * y - c * z),
    )
