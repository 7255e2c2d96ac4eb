"""How well looks tell held-out people apart, on London's portraits: one studio, five sides and two expressions."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from face_tracker_ros.model.network import load_looks
from face_tracker_ros.tracking.tracks.association import LEAST_LOG_RATIO
from face_tracker_ros.tracking.tracks.looks import Looks, log_ratio
from face_tracker_ros.training.labels.photos import held_out, photo_files, read_image, subject_of
from face_tracker_ros.training.labels.relabel import Labeller
from face_tracker_ros.training.validation.stills import percent, table

_SIDES = {"One side": 0.35, "Neighbouring sides": 1.0, "Far apart": math.inf}
"""Each takes the pairs up to this distance between their lines of sight."""


def on_pairs(model: Path, data: Path) -> Iterator[str]:
    labeller, network, seen = Labeller(data, model), load_looks(model), []
    for file in photo_files(data):
        if file.startswith("london/") and held_out(file) and (fit := labeller.find(grey := read_image(data / file))):
            seen.append((subject_of(file), Looks.of(fit, grey, network)))
    ratios = defaultdict(list)
    for (one, a), (other, b) in combinations(seen, 2):
        side = next(name for name, limit in _SIDES.items() if math.dist(a.direction, b.direction) <= limit)
        ratios[side, one == other].append(log_ratio(a, b))
    rows = [
        (
            f"{side}, {'one person' if same else 'two people'}",
            len(ratios[side, same]),
            percent([ratio > LEAST_LOG_RATIO for ratio in ratios[side, same]]),
            percent([ratio < -LEAST_LOG_RATIO for ratio in ratios[side, same]]),
        )
        for side in _SIDES
        for same in (True, False)
    ]
    yield table(("Looks", "Pairs", "Taken for one person, %", "Taken for two, %"), rows)
