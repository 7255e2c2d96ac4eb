import numpy as np

def shrink(image: np.ndarray, block: int) -> np.ndarray:
    """The mean grey of each whole block of `block` pixels a side, at most 64."""

def warp(image: np.ndarray, grids: np.ndarray, cells: int, height: int, width: int) -> np.ndarray:
    """Grey crops, stacked, whose regular grids of `cells` a side lie at these pixels."""

def source_scale(grid: np.ndarray, cells: int, width: int) -> float:
    """How many pixels of the image one pixel of such a crop spans."""

def thumbnail(image: np.ndarray, height: int, width: int, last: np.ndarray | None) -> tuple[np.ndarray, float]:
    """A tiny copy from four pixels for each of its own, and the share of those that clearly differ from `last`."""
