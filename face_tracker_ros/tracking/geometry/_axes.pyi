from collections.abc import Sequence

import numpy as np

def upright_axes(rotation: np.ndarray, point: Sequence[float]) -> np.ndarray:
    """`camera_from_view`, for a view that looks at `point` and sees a head of this rotation upright."""
