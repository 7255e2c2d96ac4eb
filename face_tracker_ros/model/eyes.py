"""The eye model: a small network that reads gaze and lids from a crop of one eye."""

from pathlib import Path

import numpy as np

from face_tracker_ros.model.archive import own_or_shipped
from face_tracker_ros.model.network import Network, blank, load_graph

HEIGHT_PX, WIDTH_PX = 32, 48
PX_PER_M = 1000
ANCHORS = [36, 39]
"""The crop of the right eye is centred between these corners, and upright. The left eye is seen in a mirror."""

# Directions are given as their deflection from the line to the camera: right and down in the crop, in radians.
GAZE = slice(0, 2)
LOG_GAZE_ERROR = 2
"""Of the mean error to expect, in radians."""
VISIBLE = 3
CLOSED = 4
OPENNESS = 5
"""These three are logits. The openness is 1 where the lids rest for this person and this gaze."""
POINTS = slice(6, 27)
"""For the lids' six points and the pupil: x and y in pixels from the crop's middle, and the log of their weight."""
OUTPUTS = POINTS.stop


def load_eyes(folder: Path) -> Network:
    """From both crops, stacked, and the face's direction in each, to a row of `OUTPUTS` for each eye."""
    trial = blank(2 * HEIGHT_PX, WIDTH_PX) | {"facing": np.zeros((2, 2), np.float32)}
    return load_graph(own_or_shipped(folder, "eyes"), "eyes", trial, [(2, OUTPUTS)]).bound()
