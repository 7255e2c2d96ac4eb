"""The sides from which a head is seen. What is learned of a person is kept for each side apart."""

from face_tracker_ros.tracking.geometry.head import Point

VIEW_STEP = 0.3
"""Lines of sight that differ by this much, in radians, count as separate sides."""
MEMORY = 12
"""What is kept of a side is a mean of about this many observations."""


def side_of(direction: Point) -> tuple[int, int]:
    """`direction` is the camera's line of sight, in the face frame."""
    return round(direction[1] / VIEW_STEP), round(direction[2] / VIEW_STEP)
