import numpy as np

def draw(
    pixels: np.ndarray,
    depth: np.ndarray,
    triangles: np.ndarray,
    attributes: np.ndarray,
    nearness: np.ndarray,
    values: np.ndarray,
) -> None: ...
