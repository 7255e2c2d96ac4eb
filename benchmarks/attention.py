"""Scores the events of artificial drives of a minute, with scripted glances and closures.

Usage: python benchmarks/attention.py [DRIVES [FIRST [RATE_HZ]]]
"""

import sys
from collections import Counter
from typing import get_args

from face_tracker_ros import Camera, Config, Event, FaceTracker
from face_tracker_ros.synthetic.driver import drive
from face_tracker_ros.synthetic.scripts import TrueEvent, random_script
from face_tracker_ros.tracking.attention.events import Kind

CAMERA = Camera.default(256, 192, 28)
"""It shows the face as a 640x480 camera with a 64 degree lens does, and is quicker to draw."""
TOLERANCE_S = 0.3


def overlap(found: Event, true: TrueEvent) -> bool:
    shared_s = min(found.start_s + found.duration_s, true.start_s + true.duration_s) - max(found.start_s, true.start_s)
    return found.kind == true.kind and shared_s > -0.1


def on_time(found: Event, true: TrueEvent) -> bool:
    late_s = found.start_s - true.start_s
    return max(abs(late_s), abs(late_s + found.duration_s - true.duration_s)) <= TOLERANCE_S


def main(drives: int = 100, first: int = 1000, rate_hz: int = 30) -> None:
    counts = Counter[tuple[str, str]]()
    tracker = FaceTracker(Config(attention_target="ahead"), CAMERA)
    for person in range(first, first + drives):
        script, found = random_script(person), list[Event]()
        for shot in drive(person, round(script.length_s * rate_hz), CAMERA, script, rate_hz):
            tracker.process(shot.image, shot.stamp_s)
            found += tracker.events
        found, truth = found + tracker.ongoing_events, script.events()
        tracker.reset()
        for true in truth:
            counts[true.kind, "Scripted"] += 1
            counts[true.kind, "Found"] += any(overlap(event, true) for event in found)
            counts[true.kind, "On time"] += any(overlap(event, true) and on_time(event, true) for event in found)
        counts.update((event.kind, "False") for event in found if not any(overlap(event, true) for true in truth))
    columns = "Scripted", "Found", "On time", "False"
    print("| Event |", " | ".join(columns), "|\n" + "| --- " * (len(columns) + 1) + "|")
    for kind in get_args(Kind):
        print(f"| `{kind}` |", " | ".join(str(counts[kind, column]) for column in columns), "|")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
