import numpy as np

def correlate(windows: np.ndarray, templates: np.ndarray, noise: float) -> np.ndarray:
    """Slide each zero-mean template over its window, and divide by the contrast under it.

    Unit templates give the normalised correlation. `noise`, in the windows' units, keeps flat regions near 0.
    The products are taken in fixed point, for windows whose light is flattened: their values lie within 8 of zero.
    """

def spread(surfaces: np.ndarray, cost_x: float, cost_y: float) -> np.ndarray:
    """The distance transform: at each position, the best of every value less its cost times distance squared."""
