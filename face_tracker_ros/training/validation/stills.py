"""The held-out photographs, each tracked on its own, and the groups to which FairFace assigns them."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from face_tracker_ros import Camera, Face, FaceTracker
from face_tracker_ros.training.labels.photos import held_out, photo_files, read_image

Found = dict[str, Face | None]
"""By file, relative to the data folder."""
Groups = dict[str, list[str]]
"""The held-out files of each group."""


def still(tracker: FaceTracker, image: np.ndarray, camera: Camera | None = None) -> Face | None:
    tracker.camera = camera
    tracker.reset()
    return next(iter(tracker.process(image, 0)), None)


def held_out_faces(tracker: FaceTracker, data: Path) -> Found:
    return {file: still(tracker, read_image(data / file)) for file in photo_files(data) if held_out(file)}


def read_groups(data: Path) -> Groups:
    groups = defaultdict(list)
    with (data / "fairface" / "labels.csv").open(encoding="utf-8-sig", newline="") as table:
        for row in csv.DictReader(table):
            file, age = f"fairface/images/{Path(row['file']).name}", row["age"]
            age = "under 10" if age in ("0-2", "3-9") else "50 and over" if age[0] in "56m" else "10 to 49"
            if held_out(file):
                for group in enumerate(("All", row["race"].replace("_", " "), row["gender"], f"Age {age}")):
                    groups[group].append(file)
    return {name: files for (_, name), files in sorted(groups.items())}


def percent(hits: Sequence[bool]) -> str:
    return f"{100 * np.mean(hits):.1f}" if hits else ""


def median(values: Sequence[float]) -> str:
    return f"{np.median(values):.2f}" if values else ""


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n" + "\n".join(f"| {' | '.join(map(str, row))} |" for row in (columns, ["---"] * len(columns), *rows))
