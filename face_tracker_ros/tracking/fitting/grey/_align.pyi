import numpy as np

class Aligner:
    """A linear shape model, `mean` (N, 3) and `modes` (M, N, 3), before a pinhole camera. Its arrays are reused."""

    points: np.ndarray
    pixels: np.ndarray
    jacobian: np.ndarray
    """(6 + M, 2, N and padding): the pixels' change with a shift, a turn about the pivot, and each mode."""
    weights: np.ndarray
    """(2, N and padding), as the last `solve` ended."""

    def __init__(self, mean: np.ndarray, modes: np.ndarray) -> None: ...
    def place(
        self, rotation: np.ndarray, translation: np.ndarray, shape: np.ndarray, focal_px: float, centre_px: float
    ) -> None:
        """Set `points`, in the camera's frame, and `pixels`."""

    def solve(
        self,
        targets: np.ndarray,
        trust: np.ndarray,
        pivot: np.ndarray,
        stiffness: np.ndarray,
        outlier_px: float,
        values: np.ndarray,
    ) -> None:
        """Move `values` (6 + M) from the last `place` towards `targets` (N, 2): the rigid six first, then the shape.

        `stiffness` pulls each value to zero. A point's `trust` is halved when it misses by `outlier_px`.
        """
