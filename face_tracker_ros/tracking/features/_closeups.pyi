from collections.abc import Sequence

import numpy as np

class Framer:
    facing: np.ndarray
    """The face's direction in each crop: its deflection from the line to the camera, right and down, in radians."""

    def __init__(
        self,
        anchors: Sequence[np.ndarray],
        points: Sequence[np.ndarray],
        count: int,
        size_px: tuple[int, int],
        px_per_m: float,
        max_log_weight: float,
    ) -> None: ...
    def frame(self, points: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """Centre each crop on its anchors, upright. Returns each crop's four corners in space, row by row."""
    def centre(self, crop: int) -> tuple[float, float, float]: ...
    def direction(self, crop: int, right: float, down: float) -> tuple[float, float, float]:
        """The unit vector, in the camera's frame, that has this deflection in a crop."""
    def blend(
        self,
        seen: np.ndarray,
        columns: tuple[int, int, int, int],
        points: np.ndarray,
        precision: np.ndarray,
        confidence: np.ndarray,
        say: float,
        always_judges: bool,
    ) -> None:
        """Move each point across the line of sight, to the mean of itself and what is `seen`, by their precisions.

        `seen` has a row for each crop. `columns` are that of the first point's x, y and log weight, the step to the
        next point's, and the same for the logit that it is visible, or -1. A hidden point loses its confidence.
        A crop loses its say as its points near its edge: it would draw them in. Unless it `always_judges`, its logits
        count only as far as its say does.
        """
