import numpy as np

class Objective:
    """The sum of the responses at a shape's points, less `penalties` times its squared coefficients.

    Parameters are a similarity (s cos, s sin, x, y), then the coefficients. `centres`, `base` and each row
    of `modes` interleave x and y. A point's centre is at index `side // 2` of its surface.
    """

    def __init__(
        self, surfaces: np.ndarray, centres: np.ndarray, base: np.ndarray, modes: np.ndarray, penalties: np.ndarray
    ) -> None: ...
    def evaluate(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The objective, and each point's response."""

    def maximise(self, start: np.ndarray, steps: np.ndarray, tolerance: float, max_evaluations: int) -> np.ndarray:
        """Nelder-Mead from a simplex with these edges, until its corners' values agree within `tolerance`."""
