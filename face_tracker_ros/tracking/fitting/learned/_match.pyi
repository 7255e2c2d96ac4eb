import numpy as np

class Matcher:
    targets: np.ndarray
    weights: np.ndarray
    visibility: np.ndarray

    def __init__(
        self, patches: np.ndarray, readers: np.ndarray, normals: np.ndarray, max_log_weight: float
    ) -> None: ...
    def search(self, channels: np.ndarray, expected: np.ndarray, rotation: np.ndarray) -> None: ...
    def settle(
        self,
        fitted: np.ndarray,
        misfit: np.ndarray,
        rotation: np.ndarray,
        camera_from_view: np.ndarray,
        focal: float,
        centre: float,
        doubt_px: float,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]: ...
