"""The close-up model: a tiny network that places the points of one feature, in a crop of that feature alone."""

from pathlib import Path
from typing import NamedTuple

from face_tracker_ros.model.network import Graph, load_graph

SIZE_PX = 24
PX_PER_M = 480
FACING = (0.4, 0.6)
"""Over this range of the cosine between the face's direction and the camera, close-ups come into use."""


class Feature(NamedTuple):
    """On the person's right. The left one is seen in a mirror."""

    points: list[int]
    anchors: list[int]
    """The crop is centred on their mean."""


FEATURES = (
    Feature([36, 37, 38, 39, 40, 41, 68], [36, 39]),
    Feature([48, 49, 50, 51, 57, 58, 59, 60, 61, 62, 66, 67], [48, 48, 51, 57]),
)
CROPS = 2 * len(FEATURES)
POINTS = [point for feature in FEATURES for point in feature.points]


def load_closeups(folder: Path) -> Graph | None:
    """From each feature's right and left crop, stacked, to a row for each of `POINTS` in each crop.

    A row has x and y in pixels from the crop's middle, and the log of their weight. It means nothing in a crop of
    another feature. A model may lack this part.
    """
    if not (folder / "closeups.npz").exists():
        return None
    return load_graph(folder, "closeups", (CROPS * SIZE_PX, SIZE_PX), [(CROPS * len(POINTS), 3)])
