"""The Template Selection Tracker's models (Cristinacce and Cootes, sections 3.1, 3.2 and 4.2).

Points are complex numbers x + iy, so that a similarity is one multiplication and one addition.
Products are small or go through `einsum`: a large one wakes BLAS's threads, which then spin between frames.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_tracker_ros.errors import InputError
from face_tracker_ros.model.archive import Layout, load_part
from face_tracker_ros.model.shape import POINTS

PART = "templates"

FEATURES = np.array([68, 69, 36, 45, 39, 42, 17, 26, 21, 22, 32, 34, 48, 54, 0, 16, 4, 12, 30, 51, 57, 8])
"""The landmarks that are tracked: nine pairs, then the four on the midline."""
COUNT = len(FEATURES)
_MIRROR = np.array([index ^ 1 if index < 18 else index for index in range(COUNT)])
PUPILS = slice(0, 2)
INNER = ~np.isin(FEATURES, (0, 4, 8, 12, 16))
"""The 17 features that are not on the edge of the face."""

MODES = 21
PUPIL_DISTANCE_PX = 26.0
"""The scale of the mean shape, and so of every template."""
BOX_PX = 68.0
"""The width of a Viola-Jones box at about that scale."""
PATCH_PX = 19

_BANDS = 11
_DOWN, _ACROSS = np.array([(down, across) for down in range(_BANDS) for across in range(_BANDS - down)][1:]).T
_WAVES = np.cos(np.pi / PATCH_PX * np.outer(np.arange(_BANDS), np.arange(PATCH_PX) + 0.5)).astype(np.float32)
_WAVES /= np.linalg.norm(_WAVES, axis=1, keepdims=True)
CODE_SIZE = len(_DOWN)
"""A patch's code is its lowest orthonormal cosine frequencies. The constant is left out, so it has zero mean."""


def as_complex(pairs: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(pairs, float).view(complex)[..., 0]


def as_pairs(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points, complex)[..., None].view(float)


def encode(patches: np.ndarray) -> np.ndarray:
    return (_WAVES @ patches @ _WAVES.T)[..., _DOWN, _ACROSS]


def encode_everywhere(windows: np.ndarray) -> np.ndarray:
    """The code at each row and column of each window."""
    side = windows.shape[-1]
    reach = side - PATCH_PX + 1
    sliding = np.zeros((len(_WAVES), reach, side), np.float32)
    for first in range(reach):
        sliding[:, first, first : first + PATCH_PX] = _WAVES
    return np.moveaxis((sliding @ windows[:, None])[:, _DOWN] @ sliding[_ACROSS].transpose(0, 2, 1), 1, -1)


def decode(codes: np.ndarray) -> np.ndarray:
    spectra = np.zeros((*codes.shape[:-1], _BANDS, _BANDS), np.float32)
    spectra[..., _DOWN, _ACROSS] = codes
    return _WAVES.T @ spectra @ _WAVES


def unit(codes: np.ndarray) -> np.ndarray:
    """The dot product of two unit codes is the normalised correlation of their patches."""
    codes = codes.astype(np.float32)
    return codes / np.sqrt(np.einsum("...k,...k", codes, codes) + 1e-6)[..., None]


def mirrored(features: np.ndarray) -> np.ndarray:
    return -features[..., _MIRROR].conj()


def mirrored_codes(codes: np.ndarray) -> np.ndarray:
    return codes[..., _MIRROR, :] * (1 - 2 * (_ACROSS % 2)).astype(codes.dtype)


@dataclass(frozen=True)
class PlaneShape:
    """Equation 1. It is orthonormal over the `FEATURES`, and carries the other landmarks along with them."""

    mean: np.ndarray
    modes: np.ndarray
    variances: np.ndarray
    residual_variance: float
    """Of one coordinate, from the modes that were discarded."""
    response_ratio: float
    """The paper's R: summed response over shape likelihood, on the verification set."""

    @classmethod
    def load(cls, folder: Path) -> "PlaneShape":
        arrays = load_part(
            folder,
            PART,
            {
                "mean": (POINTS, 2),
                "modes": (MODES, POINTS, 2),
                "variances": (MODES,),
                "residual_variance": (),
                "response_ratio": (),
            },
        )
        mean, modes = as_complex(arrays.pop("mean")), as_complex(arrays.pop("modes"))
        _require(all((array > 0).all() for array in arrays.values()), folder, "a variance or weight is not positive")
        _require(bool(np.abs(mean[FEATURES]).max() > 1), folder, "the mean shape has no size")
        variances = arrays.pop("variances").astype(float)
        return cls(mean, modes, variances, **{name: float(value) for name, value in arrays.items()})

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "mean": as_pairs(self.mean).astype(np.float32),
            "modes": as_pairs(self.modes).astype(np.float32),
            "variances": self.variances,
            "residual_variance": np.array(self.residual_variance),
            "response_ratio": np.array(self.response_ratio),
        }

    def modes_of(self, landmarks: np.ndarray) -> np.ndarray:
        """P of equation 1, transposed, with x and y interleaved."""
        return self.modes.take(landmarks, axis=1).view(float).astype(np.float32)

    def coefficients(self, displacements: np.ndarray) -> np.ndarray:
        """b of equation 1, for one or many displacements of the features."""
        return np.einsum("...k,mk", np.ascontiguousarray(displacements).view(float), self.modes_of(FEATURES))

    def displacements(self, coefficients: np.ndarray) -> np.ndarray:
        """Pb of equation 1, for all the landmarks."""
        return np.einsum("m,mk", coefficients, self.modes.view(float)).view(complex)


@dataclass(frozen=True)
class TemplateBank:
    """The training faces, each also mirrored: its shape's coefficients, and a code for each feature."""

    shapes: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, shape: PlaneShape, features: np.ndarray, codes: np.ndarray) -> "TemplateBank":
        """From the features in the model's frame, and their patches' codes."""
        both = np.concatenate([features, mirrored(features)])
        shapes = shape.coefficients(both - shape.mean[FEATURES]).astype(np.float32)
        return cls(shapes, np.concatenate([codes, mirrored_codes(codes)]))

    @classmethod
    def load(cls, folder: Path, shape: PlaneShape) -> "TemplateBank":
        # Faces run along the last axis because like values compress best side by side.
        arrays = load_part(folder, PART, {"features": ("faces", COUNT, 2), "codes": (CODE_SIZE, COUNT, "faces")})
        return cls.of(shape, as_complex(arrays["features"]), np.ascontiguousarray(arrays["codes"].T))


class Detectors(NamedTuple):
    """For each feature, a classifier of unit codes with one layer of rectified units."""

    filters: np.ndarray
    thresholds: np.ndarray
    votes: np.ndarray

    def units(self, codes: np.ndarray) -> np.ndarray:
        """For codes shaped (..., COUNT, samples, frequencies)."""
        return np.maximum(codes @ self.filters - self.thresholds, 0)

    def odds(self, codes: np.ndarray) -> np.ndarray:
        """The log odds that each sample is centred on its feature, less a constant."""
        return (self.units(codes) @ self.votes)[..., 0]


class Structure(NamedTuple):
    """A tree of springs between the features."""

    places: np.ndarray
    """The average points in a box `BOX_PX` wide, from its centre."""
    edges: np.ndarray
    """Rows of child and parent, from the leaves up. The last is the root, whose spring ends at its place."""
    stiffness: np.ndarray
    """Each edge's cost of a squared pixel in x and in y."""


class PictorialModel(NamedTuple):
    detectors: Detectors
    structures: list[Structure]
    """One for all faces, then those for turned faces."""

    @classmethod
    def load(cls, folder: Path) -> "PictorialModel":
        layout: Layout = {
            "filters": (COUNT, CODE_SIZE, "units"),
            "thresholds": (COUNT, 1, "units"),
            "votes": (COUNT, "units", 1),
            **dict.fromkeys(Structure._fields, ("structures", COUNT, 2)),
        }
        *detectors, places, edges, stiffness = load_part(folder, PART, layout).values()
        structures = list(map(Structure, as_complex(places), edges.astype(np.intp), stiffness))
        _require(all(_is_tree(*structure.edges.T.tolist()) for structure in structures), folder, "'edges' is no tree")
        return cls(Detectors(*(array.astype(np.float32) for array in detectors)), structures)

    def arrays(self) -> dict[str, np.ndarray]:
        places, edges, stiffness = map(np.array, zip(*self.structures, strict=True))
        detectors = {name: array.astype(np.float16) for name, array in self.detectors._asdict().items()}
        return detectors | {"places": as_pairs(places), "edges": edges, "stiffness": stiffness}


def _is_tree(children: list[int], parents: list[int]) -> bool:
    ordered = all(parent in children[row + 1 :] for row, parent in enumerate(parents[:-1]))
    return ordered and sorted(children) == list(range(COUNT)) and parents[-1] == children[-1]


def _require(holds: bool, folder: Path, otherwise: str) -> None:
    if not holds:
        raise InputError(f"Cannot use the model file {folder / PART}.npz: {otherwise}")
