"""What covers the faces in the photographs, and what their eyes do. These tags are model-labelled.

| Tag | Meaning |
| --- | --- |
| glasses | Any eyewear |
| sunglasses | Lenses through which neither eye can be seen |
| eyes_unclear | Tinted lenses, hair, glare or a wink: the eyes' state is not taught |
| eyes_closed | Both eyes are shut |
| eyes_down | The eyes are open, and look well down |
| lens | The eyes look into the lens |
| mouth_hidden | Something covers most of the lips |
| mouth_unclear | Something covers a part of them |
"""

import csv
from functools import cache
from pathlib import Path

import numpy as np

from face_tracker_ros.model.shape import EYES, LIPS, SEARCHED

_SHOWN = {"sunglasses": (EYES, 0.0), "mouth_hidden": (LIPS, 0.0), "mouth_unclear": (LIPS, 0.5)}


@cache
def _tags() -> dict[str, list[str]]:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as table:
        return {row["file"]: row["tags"].split() for row in csv.DictReader(table)}


def has_tag(file: str, tag: str) -> bool:
    return tag in _tags().get(file, ())


def shown_points(file: str) -> np.ndarray:
    """For each searched point, the chance that nothing covers it in this photograph."""
    shown = np.ones(SEARCHED, np.float32)
    for tag, (points, chance) in _SHOWN.items():
        if has_tag(file, tag):
            shown[points] = chance
    return shown
