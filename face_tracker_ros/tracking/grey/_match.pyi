import numpy as np

def draw(
    texture: np.ndarray,
    texels: np.ndarray,
    tangents: np.ndarray,
    px_per_m: np.ndarray,
    flat: float,
    patches: np.ndarray,
    facing: np.ndarray,
) -> None:
    """Fill `patches` (N, 25) with the normalised view of the texture around each of `texels` (N, 2).

    `tangents` (2N, 3) are each point's steps for a column and a row, in the view's frame. A point that faces away
    gets zeros. `flat` is the contrast that normalising no longer amplifies. `facing` (N,) gets the cosine between
    the normal and the view axis.
    """

def search(
    image: np.ndarray,
    gain: np.ndarray,
    patches: np.ndarray,
    pixels: np.ndarray,
    radius: int,
    toll: float,
    targets: np.ndarray,
    matches: np.ndarray,
) -> None:
    """Fill `targets` (N, 2) with each patch's best place within `radius` of its pixel.

    `gain` normalises the image under a patch at each pixel. A place pays `toll` for each squared pixel of its distance.
    `matches` (N, 2) gets the correlation where the point is and at its target: zeros for a point that was not searched.
    """
