"""The close-up model: a tiny network that places the points of one feature, in a crop of that feature alone."""

from pathlib import Path
from typing import NamedTuple

from face_tracker_ros.model.archive import format_of
from face_tracker_ros.model.network import Network, blank, load_graph
from face_tracker_ros.model.shape import RIGHT_EYE

SIZE_PX = 32
PX_PER_M = 400
"""A crop holds the widest yawn, and enough round it to tell it from a cup."""
FACING = (0.5, 0.65)
"""Over this range of the cosine between the face's direction and the camera, close-ups begin to place points."""
COLUMNS = 4


class Feature(NamedTuple):
    """On the person's right. The left one is seen in a mirror."""

    points: list[int]
    anchors: list[int]
    """The crop is centred on their mean."""


MOUTH = Feature([48, 49, 50, 51, 57, 58, 59, 60, 61, 62, 66, 67], [48, 48, 51, 57])
_EYE = Feature(RIGHT_EYE, [36, 39])
_FORMATS = {
    1: ((_EYE, MOUTH), 3, 24, 480, False),
    2: ((MOUTH,), COLUMNS, 24, 480, False),
    3: ((MOUTH,), COLUMNS, 32, 480, False),
    4: ((MOUTH,), COLUMNS, SIZE_PX, PX_PER_M, True),
}
"""The features, columns, size, scale and `always_judges` of each version. The rows of the first have no logit."""


class CloseUpModel(NamedTuple):
    network: Network
    """From each feature's right and left crop, stacked, to a row for each point of all features in each crop.

    A row has x and y in pixels from the crop's middle, the log of their weight, and the logit that the point can be
    seen. It means nothing in a crop of another feature.
    """
    features: tuple[Feature, ...]
    size_px: int
    px_per_m: float
    always_judges: bool
    """Whether its logits also hold where it cannot place the points: in profile, and at the crop's edge."""


def load_closeups(folder: Path) -> CloseUpModel | None:
    """A model may lack this part."""
    if not (folder / "closeups.npz").exists():
        return None
    features, columns, size_px, px_per_m, always_judges = _FORMATS[format_of(folder, "closeups")]
    crops, points = 2 * len(features), sum(len(feature.points) for feature in features)
    graph = load_graph(folder, "closeups", blank(crops * size_px, size_px), [(crops * points, columns)])
    return CloseUpModel(graph.bound(), features, size_px, px_per_m, always_judges)
