import numpy as np

class Solver:
    normal: np.ndarray
    """The last step's normal equations: the upper triangle, and the right-hand side as one more column."""
    points: np.ndarray
    """The fitted points, in the camera's frame."""
    pixels: np.ndarray
    """Where the fitted points project."""
    misfit: np.ndarray
    """Each target's squared, whitened distance from its fitted point."""

    def __init__(self, mean: np.ndarray, modes: np.ndarray) -> None: ...
    def fit(
        self,
        rotation: np.ndarray,
        translation: np.ndarray,
        shape: np.ndarray,
        focal: float,
        centre: float,
        targets: np.ndarray,
        weights: np.ndarray,
        prior_precision: np.ndarray,
        prior_mean: np.ndarray,
        rotation_precision: float,
        trust: float,
        outlier: float,
        steps: int,
    ) -> bool: ...
    def pose_covariance(self, rotation: np.ndarray, widening: float) -> np.ndarray: ...
    def project(
        self, rotation: np.ndarray, translation: np.ndarray, shape: np.ndarray, focal: float, centre: float
    ) -> None: ...
