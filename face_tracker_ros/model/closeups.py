"""The close-up model: a tiny network that places the points of one feature, in a crop of that feature alone."""

from pathlib import Path
from typing import NamedTuple

from face_tracker_ros.model.archive import load_part
from face_tracker_ros.model.network import Network, blank, load_graph
from face_tracker_ros.model.shape import RIGHT_EYE

SIZE_PX = 24
PX_PER_M = 480
FACING = (0.5, 0.65)
"""Over this range of the cosine between the face's direction and the camera, close-ups come into use."""
COLUMNS = 4


class Feature(NamedTuple):
    """On the person's right. The left one is seen in a mirror."""

    points: list[int]
    anchors: list[int]
    """The crop is centred on their mean."""


MOUTH = Feature([48, 49, 50, 51, 57, 58, 59, 60, 61, 62, 66, 67], [48, 48, 51, 57])
_EYE = Feature(RIGHT_EYE, [36, 39])


class CloseUpModel(NamedTuple):
    network: Network
    """From each feature's right and left crop, stacked, to a row for each point of all features in each crop.

    A row has x and y in pixels from the crop's middle, the log of their weight, and the logit that the point can be
    seen. It means nothing in a crop of another feature.
    """
    features: tuple[Feature, ...]


def load_closeups(folder: Path) -> CloseUpModel | None:
    """A model may lack this part. In format 1 it also placed the eyes' points, and its rows had no logit."""
    if not (folder / "closeups.npz").exists():
        return None
    first_format = load_part(folder, "closeups", {"format_version": ()})["format_version"] == 1
    features, columns = ((_EYE, MOUTH), 3) if first_format else ((MOUTH,), COLUMNS)
    crops, points = 2 * len(features), sum(len(feature.points) for feature in features)
    graph = load_graph(folder, "closeups", blank(crops * SIZE_PX, SIZE_PX), [(crops * points, columns)])
    return CloseUpModel(graph.bound(), features)
