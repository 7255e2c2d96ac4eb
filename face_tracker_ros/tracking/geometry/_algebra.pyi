import numpy as np

def turned_towards(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    """The rotation that lies this share of the shortest way from one to the other."""

def plus_outer(matrix: np.ndarray, vector: tuple[float, ...]) -> np.ndarray:
    """A new matrix: this one plus the vector's outer product with itself."""
