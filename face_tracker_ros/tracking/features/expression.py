"""A fit's expression, by the names of ARKit's blend shapes."""

from typing import NamedTuple

import numpy as np

from face_tracker_ros.model.blends import NAMES
from face_tracker_ros.model.shape import IDENTITY_MODES
from face_tracker_ros.tracking.features.openness import Openness

_BROWS = {"Right": slice(17, 22), "Left": slice(22, 27)}
_SEEN = 0.3


class FittedExpression(NamedTuple):
    weights: np.ndarray
    shape: np.ndarray

    def named(self, openness: Openness, confidence: np.ndarray) -> dict[str, float]:
        """The names of a part that is hidden are left out."""
        logits = self.weights[:, :-1] @ self.shape[IDENTITY_MODES:] + self.weights[:, -1]
        values = dict(zip(NAMES, (0.5 + np.tanh(logits / 2) / 2).tolist(), strict=True))
        hidden = ["jaw", "mouth"] if openness.mouth is None else []
        for side, eye in (("Right", openness.right_eye), ("Left", openness.left_eye)):
            if eye is None:
                hidden.append(f"eyeSquint{side}")
            else:
                values[f"eyeBlink{side}"] = 1 - eye
            if confidence[_BROWS[side]].mean() < _SEEN:
                hidden += [f"browDown{side}", f"browOuterUp{side}", "browInnerUp"]
        return {name: value for name, value in sorted(values.items()) if not name.startswith(tuple(hidden))}
