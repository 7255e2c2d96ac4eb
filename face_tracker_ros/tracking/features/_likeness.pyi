import numpy as np

def likeness(a: np.ndarray, b: np.ndarray, crops: int) -> float:
    """The least normalised correlation between like crops of two stacks. 0 if one of them is plain.

    It is taken over each crop's middle, in blocks of 4x4 pixels, which average most of the noise away.
    """
