import numpy as np

def shrink(image: np.ndarray, block: int) -> np.ndarray:
    """The mean grey of each whole block of `block` pixels a side, at most 64."""

def warp(image: np.ndarray, grids: np.ndarray, cells: int, size: int, scale: float) -> np.ndarray:
    """Grey squares, stacked, whose regular grids of `cells` a side lie at these pixels, about `scale` to one."""
