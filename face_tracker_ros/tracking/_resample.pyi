import numpy as np

def shrink(image: np.ndarray, block: int) -> np.ndarray:
    """The mean grey of each whole block of `block` pixels a side, at most 64."""

def warp(image: np.ndarray, grid: np.ndarray, cells: int, size: int, scale: float) -> np.ndarray:
    """A grey square whose regular grid of `cells` a side lies at these pixels, about `scale` of them to one."""
