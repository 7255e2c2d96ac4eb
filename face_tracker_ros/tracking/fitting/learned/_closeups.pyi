from collections.abc import Sequence

import numpy as np

class Framer:
    def __init__(
        self, anchors: Sequence[np.ndarray], points: Sequence[np.ndarray], count: int, size_px: int
    ) -> None: ...
    def frame(self, targets: np.ndarray, across: float, down: float) -> np.ndarray: ...
    def blend(
        self, seen: np.ndarray, targets: np.ndarray, weights: np.ndarray, visibility: np.ndarray, say: float
    ) -> None: ...
