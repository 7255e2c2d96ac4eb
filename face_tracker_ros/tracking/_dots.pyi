import numpy as np

def beside_cores(padded: np.ndarray, reach: int) -> np.ndarray:
    """A mask, 0 at the core of each dot of this radius and 255 elsewhere. It leaves out a border as wide.

    A core stands out in every direction, which a lit nose or lid does not.
    """

def fill(grey: np.ndarray, gaps: np.ndarray, reach: int) -> None:
    """Darken each pixel where `gaps` is 0 to the mean of the gaps within `reach`, in place.

    Where dots crowd and leave no gap, the pixel above stands in for that mean.
    """
