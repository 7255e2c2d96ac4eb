"""Learns where "ahead" is from where a person mostly looks."""

import math
from dataclasses import dataclass

from face_tracker_ros.tracking.geometry.head import Point

USABLE_S = 1.9
"""Just short of two seconds, so that they suffice at any frame rate."""
RADIUS = 0.22
"""Directions this near to a place's mean, in radians, are looks at that place. The nearer, the more they count."""
MOST_PLACES = 6
MEMORY_S = 30.0
"""The most time that counts for one place. Beyond it, all are forgotten alike."""
ASIDE_WEIGHT = 0.2
BELOW_WEIGHT = 0.03
"""What a look away counts, once ahead is known. Phones are held below the road, and for long."""


@dataclass(slots=True)
class _Place:
    direction: Point
    weight_s: float = 0.0


class Ahead:
    """The mode of a stream of directions, by the few places that get the most time."""

    def __init__(self, usable_s: float) -> None:
        self._usable_s = usable_s
        self._places: list[_Place] = []
        """The heaviest first."""
        self._total_s = 0.0

    @property
    def direction(self) -> Point | None:
        return self._places[0].direction if self._total_s >= self._usable_s else None

    def learn(self, direction: Point, up: Point, period_s: float) -> None:
        places, ahead = self._places, self.direction
        self._total_s += period_s
        place = next((place for place in places if math.dist(place.direction, direction) < RADIUS), None)
        if place is None:
            places[MOST_PLACES - 1 :] = [place := _Place(direction)]
        if ahead and place is not places[0]:
            period_s *= BELOW_WEIGHT if is_below(direction, ahead, up) else ASIDE_WEIGHT
        period_s *= 1 - (math.dist(place.direction, direction) / RADIUS) ** 2
        place.weight_s += period_s
        (x, y, z), (a, b, c), share = place.direction, direction, period_s / place.weight_s
        place.direction = x + share * (a - x), y + share * (b - y), z + share * (c - z)
        if place.weight_s > MEMORY_S:
            kept = MEMORY_S / place.weight_s
            for other in places:
                other.weight_s *= kept
        if place is not places[0]:
            places.sort(key=lambda place: -place.weight_s)


def is_below(direction: Point, target: Point, up: Point) -> bool:
    """Whether it is more than a place's radius lower."""
    return sum((a - b) * u for a, b, u in zip(direction, target, up, strict=True)) < -RADIUS
