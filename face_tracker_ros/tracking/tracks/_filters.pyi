import numpy as np

class PoseFilter:
    """Filters rotation, bearing and distance apart, since their noises differ tenfold."""

    def update(self, rotation: np.ndarray, translation: np.ndarray, covariance: np.ndarray, stamp_s: float) -> None:
        """Steadies the first two in place. Stamps must increase."""

class GazeFilter:
    """A saccade is many times the noise, so it passes at once."""

    def update(self, direction: np.ndarray, error_rad: float, stamp_s: float) -> None:
        """Steadies a unit vector in place."""
