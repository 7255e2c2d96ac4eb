import numpy as np

def linearise(
    points: np.ndarray,
    pivot: np.ndarray,
    rotation: np.ndarray,
    modes: np.ndarray,
    focal_px: float,
    jacobian: np.ndarray,
) -> None:
    """Fill `jacobian` (6 + M, 2, N): the pixels' change with a shift, a turn about `pivot`, and each mode.

    `points` (n, 3) are in the view's frame, `modes` (M, 3, N) in the face's. N is n padded to a multiple of 4.
    """

def solve(
    jacobian: np.ndarray,
    trust: np.ndarray,
    stiffness: np.ndarray,
    outlier_px: float,
    rounds: int,
    residuals: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
) -> None:
    """Alternate the rigid alignment and the shape's update, moving `values` (6 + M) to explain `residuals` (2, N).

    A point's `trust` is halved when it misses by `outlier_px`; `weights` (2, N) gets the result.
    """
