"""Thins a mesh by collapsing edges, the cheapest by quadric error first. The vertices that stay do not move."""

import numpy as np

EVENNESS = 0.003
"""What an edge's squared length costs beside its error. It keeps slivers out of flat regions."""
LEAST_TURN_COSINE = 0.4


def decimate(
    shapes: np.ndarray, triangles: np.ndarray, importance: np.ndarray, kept: np.ndarray, vertices: int
) -> tuple[np.ndarray, np.ndarray]:
    """Triangles on about so many vertices, and the index that each had before.

    The error is summed over `shapes` (S, V, 3), so that lids and lips keep what they need to move.
    The vertices `kept` stay, and those on the rim only slide along it.
    """
    points = np.concatenate([shapes, np.ones_like(shapes[..., :1])], axis=2, dtype=float)
    normals = _normals(shapes, triangles)
    planes = np.dstack([normals, -(normals * shapes[:, triangles[:, 0]]).sum(2)])
    quadrics = np.zeros((shapes.shape[1], len(shapes), 4, 4))
    for corner in triangles.T:
        np.add.at(quadrics, corner, np.einsum("sti,stj->tsij", planes, planes))
    origins = np.arange(len(triangles))
    while (surplus := len(np.unique(triangles)) - vertices) > 0:
        edges, on_rim = _edges(triangles)
        rim = np.isin(np.arange(len(importance)), edges[on_rim])
        edges = edges[~np.isin(edges[:, 0], kept) & (on_rim | ~rim[edges[:, 0]])]
        gone, stays = edges.T
        error = np.einsum("sei,esij,sej->e", points[:, stays], quadrics[gone], points[:, stays])
        length = ((shapes[0, gone] - shapes[0, stays]) ** 2).sum(1)
        cost = importance[gone] * (error + EVENNESS * length * np.where(rim[gone], 100, 10))
        successor = _collapse(shapes, triangles, edges[cost.argsort()[: len(edges) // 8]], surplus)
        moved = np.flatnonzero(successor != np.arange(len(successor)))
        if not len(moved):
            break
        quadrics[successor[moved]] += quadrics[moved]
        triangles = successor[triangles]
        whole = (triangles != np.roll(triangles, 1, axis=1)).all(1)
        triangles, origins = triangles[whole], origins[whole]
    return triangles, origins


def _normals(shapes: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    a, b, c = (shapes[:, corner] for corner in triangles.T)
    normals = np.cross(b - a, c - a)
    return normals / (np.linalg.norm(normals, axis=2, keepdims=True) + 1e-20)


def _edges(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each edge in both directions, and whether only one triangle has it."""
    pairs = np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=2).reshape(-1, 2)
    edges, counts = np.unique(np.concatenate([pairs, pairs[:, ::-1]]), axis=0, return_counts=True)
    return edges, counts == 1


def _collapse(shapes: np.ndarray, triangles: np.ndarray, edges: np.ndarray, most: int) -> np.ndarray:
    """Where each vertex goes, after those of the edges that neither touch an earlier one nor fold the surface."""
    successor = np.arange(shapes.shape[1])
    touched = np.zeros(len(successor), bool)
    order = triangles.argsort(axis=None)
    starts = np.searchsorted(triangles.ravel()[order], np.arange(len(successor) + 1))
    normals = _normals(shapes, triangles)
    for gone, stays in edges.tolist():
        if touched[gone] or touched[stays] or not most:
            continue
        fan = order[starts[gone] : starts[gone + 1]] // 3
        bent = fan[(triangles[fan] != stays).all(1)]
        after = _normals(shapes, np.where(triangles[bent] == gone, stays, triangles[bent]))
        if ((normals[:, bent] * after).sum(2) > LEAST_TURN_COSINE).all():
            successor[gone] = stays
            touched[triangles[fan]] = True
            most -= 1
    return successor
