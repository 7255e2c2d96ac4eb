"""Draws triangle meshes."""

import numpy as np
from scipy.sparse import csr_matrix

from face_tracker_ros.synthetic import _raster


def rasterise(
    pixels: np.ndarray, depth: np.ndarray, triangles: np.ndarray, attributes: np.ndarray, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The nearest surface's attributes and depth at each pixel of a (height, width) image.

    Vertices have `pixels` (V, 2), a positive `depth` (V,) and `attributes` (V, K), which are interpolated
    in perspective. Both sides of a triangle are drawn. Where there is none, they are 0 and the depth is infinite.
    """
    if not 0 <= triangles.min() <= triangles.max() < min(len(pixels), len(depth), len(attributes)):
        raise ValueError("a triangle names a vertex that does not exist")
    nearness = np.zeros(size, np.float32)
    values = np.zeros((*size, attributes.shape[1]), np.float32)
    pixels, depth, attributes = (np.ascontiguousarray(array, np.float32) for array in (pixels, depth, attributes))
    _raster.draw(pixels, depth, np.ascontiguousarray(triangles, np.intc), attributes, nearness, values)
    with np.errstate(divide="ignore"):
        return values, 1 / nearness


def uncovered(pixels: np.ndarray, depth: np.ndarray, drawn_depth: np.ndarray, tolerance: float) -> np.ndarray:
    """Which points lie inside the image, and no more than `tolerance` behind what is drawn there."""
    rounded = np.rint(pixels).astype(np.intp)
    x, y = np.clip(rounded, 0, np.subtract(drawn_depth.shape[::-1], 1)).T
    return (x == rounded[:, 0]) & (y == rounded[:, 1]) & (depth <= drawn_depth[y, x] + tolerance)


def lit(vertices: np.ndarray, triangles: np.ndarray, towards: np.ndarray, pixel: float, tolerance: float) -> np.ndarray:
    """Which vertices a distant light reaches from the unit direction `towards`, by a shadow map."""
    across = np.linalg.svd(towards[None])[2][1:]
    x, y, depth = np.vstack([across / pixel, -towards]).astype(np.float32) @ vertices.T
    pixels, depth = np.column_stack([x - x.min(), y - y.min()]), depth - depth.min() + 100
    drawn = rasterise(pixels, depth, triangles, pixels[:, :0], (int(np.ptp(y)) + 2, int(np.ptp(x)) + 2))[1]
    return uncovered(pixels, depth, drawn, tolerance)


def grid_triangles(rows: int, columns: int) -> np.ndarray:
    """Those of a sheet whose vertices are numbered row by row."""
    a = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].ravel()
    return np.column_stack([a, a + columns, a + 1, a + 1, a + columns, a + columns + 1]).reshape(-1, 3)


class Surface:
    """A mesh's connectivity, for the normals of any shape that it takes."""

    def __init__(self, triangles: np.ndarray, vertices: int) -> None:
        self.triangles = np.ascontiguousarray(triangles, np.intc)
        owners = np.arange(len(triangles)).repeat(3)
        entries = (np.ones(triangles.size, np.float32), (triangles.ravel(), owners))
        self._incidence = csr_matrix(entries, (vertices, len(triangles)))

    @classmethod
    def grid(cls, rows: int, columns: int) -> "Surface":
        return cls(grid_triangles(rows, columns), rows * columns)

    def normals(self, vertices: np.ndarray) -> np.ndarray:
        """Outward unit normals, for triangles that are counter-clockwise seen from outside."""
        a, b, c = (vertices.take(corner, 0) for corner in self.triangles.T)
        normals = self._incidence @ np.cross(b - a, c - a)
        return normals / np.sqrt(np.einsum("vi,vi->v", normals, normals) + 1e-30)[:, None]
