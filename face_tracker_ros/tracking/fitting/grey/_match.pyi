import numpy as np

def draw(
    texture: np.ndarray,
    texels: np.ndarray,
    tangents: np.ndarray,
    points: np.ndarray,
    focal_px: float,
    flat: float,
    patches: np.ndarray,
    facing: np.ndarray,
) -> None:
    """Fill `patches` (N, 25) with the normalised view of the texture around each of `texels` (N, 2).

    `points` (N, 3) and `tangents` (2N, 3), the steps for a column and a row, are in the view's frame. `facing` (N,)
    gets the cosine between the normal and the view axis, or 0 for a point that faces away and is not drawn.
    `flat` is the contrast that normalising no longer amplifies. The texture's rim goes on for ever.
    """

def search(
    image: np.ndarray,
    gain: np.ndarray,
    patches: np.ndarray,
    facing: np.ndarray,
    pixels: np.ndarray,
    radius: int,
    toll: float,
    targets: np.ndarray,
    here: np.ndarray,
    best: np.ndarray,
) -> None:
    """Fill `targets` (N, 2) with each patch's best place within `radius` of its pixel.

    `gain` normalises the image under a patch at each pixel. A place pays `toll` for each squared pixel of its distance.
    `here` and `best` get the correlation at the pixel and at the target: 0 for a point that faces away or is too near
    the image's edge.
    """
