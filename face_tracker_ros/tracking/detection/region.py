"""The search region, the distance range and the least width, which together say whose face is wanted."""

import math

from face_tracker_ros.camera import Camera
from face_tracker_ros.config import Config
from face_tracker_ros.tracking.geometry.head import WIDTH_M, Point

_SLACK_WIDTHS = 0.75
_SLACK_RATIO = 1.3


def in_region(config: Config, camera: Camera, centre: Point, loosely: bool = False) -> bool:
    """A track starts only inside. A proposal, and a person who leans out, need only be `loosely` so."""
    distance_m = math.hypot(*centre)
    near_m, far_m = config.distance_range_m
    ratio = _SLACK_RATIO if loosely else 1.0
    width_px = WIDTH_M * camera.focal_px / (distance_m or 1)
    if not (near_m / ratio < distance_m <= far_m * ratio and width_px * ratio >= config.min_face_px):
        return False
    ((x, y),) = camera.project((centre,)).tolist()
    slack_px = _SLACK_WIDTHS * width_px if loosely else 0.0
    left, top, right, bottom = config.search_region
    return (
        left * camera.width - slack_px <= x <= right * camera.width + slack_px
        and top * camera.height - slack_px <= y <= bottom * camera.height + slack_px
    )
