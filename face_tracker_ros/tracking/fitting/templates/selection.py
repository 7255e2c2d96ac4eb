"""Templates from the training set (Cristinacce and Cootes, section 3.2)."""

import numpy as np

from face_tracker_ros.model.templates import (
    FEATURES,
    PATCH_PX,
    PlaneShape,
    TemplateBank,
    decode,
    encode,
    unit,
)
from face_tracker_ros.tracking.fitting.templates.search import Match

NEIGHBOURS = 20

_BLEND = 3
_LEAST_SCORE = 0.43


def best_textures(candidates: np.ndarray, texture: np.ndarray, blend: int = 1) -> np.ndarray:
    """For each feature, the mean of the `blend` candidates, all unit vectors, that correlate best with the image."""
    best = np.argsort(np.einsum("cfk,fk->cf", candidates, texture), axis=0)[-blend:]
    return unit(candidates[best, np.arange(len(texture))].sum(0))


class NearestTemplates:
    """The nearest training shapes, then the best texture among them."""

    tracked = FEATURES
    patch_px = PATCH_PX
    least_response = 0.25
    share_of_ratio = 0.03

    def __init__(self, shape: PlaneShape, bank: TemplateBank) -> None:
        self._shape, self._codes, self._shapes = shape, bank.codes, np.ascontiguousarray(bank.shapes.T)
        self._half_lengths = np.square(bank.shapes).sum(1) / 2

    def base(self, features: np.ndarray) -> np.ndarray:
        return self._shape.mean

    def select(self, features: np.ndarray, texture: np.ndarray) -> np.ndarray:
        coefficients = self._shape.coefficients(features - self._shape.mean[FEATURES])
        distances = self._half_lengths - np.einsum("m,mf", coefficients.astype(np.float32), self._shapes)
        nearest = np.argpartition(distances, min(NEIGHBOURS, len(distances)) - 1)[:NEIGHBOURS]
        return decode(best_textures(unit(self._codes[nearest]), encode(texture), _BLEND))

    def accepts(self, match: Match) -> bool:
        """Section 4.3: by equation 4."""
        return match.score >= _LEAST_SCORE


class FixedTemplates(NearestTemplates):
    """The paper's baseline: the mean of the training set's templates, whatever the face."""

    def __init__(self, shape: PlaneShape, bank: TemplateBank) -> None:
        super().__init__(shape, bank)
        self._templates = decode(unit(bank.codes.mean(0)))

    def select(self, features: np.ndarray, texture: np.ndarray) -> np.ndarray:
        return self._templates
