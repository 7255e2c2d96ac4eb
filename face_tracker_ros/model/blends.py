"""From a fit's modes of expression to the blend shapes of ARKit that they measure well."""

from pathlib import Path

import numpy as np

from face_tracker_ros.model.archive import load_part, own_or_shipped
from face_tracker_ros.model.shape import EXPRESSION_MODES

NAMES = (
    *("browDownLeft", "browDownRight", "browInnerUp", "browOuterUpLeft", "browOuterUpRight"),
    *("eyeSquintLeft", "eyeSquintRight", "jawOpen", "mouthLowerDownLeft", "mouthLowerDownRight", "mouthPucker"),
    *("mouthShrugLower", "mouthSmileLeft", "mouthSmileRight", "mouthUpperUpLeft", "mouthUpperUpRight"),
)
"""Those that followed MediaPipe's best in a cross-validation on the training photographs."""


def load_blends(folder: Path) -> np.ndarray:
    """A row for each of `NAMES`, from the modes and a 1 to the logit of its weight."""
    layout = {"weights": (len(NAMES), EXPRESSION_MODES + 1)}
    return load_part(own_or_shipped(folder, "blends"), "blends", layout)["weights"]
