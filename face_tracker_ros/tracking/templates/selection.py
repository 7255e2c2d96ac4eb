"""Templates from the training set (Cristinacce and Cootes, section 3.2)."""

import numpy as np

from face_tracker_ros.model.templates import COUNT, PlaneShape, TemplateBank, unit

NEIGHBOURS = 20
BLEND = 3

_EACH = np.arange(COUNT)


def best_textures(candidates: np.ndarray, texture: np.ndarray, blend: int = 1) -> np.ndarray:
    """For each feature, the mean of the `blend` candidates' unit codes that correlate best with the image."""
    best = np.argsort(np.einsum("cfk,fk->cf", candidates, texture), axis=0)[-blend:]
    return unit(candidates[best, _EACH].sum(0))


class NearestTemplates:
    """The nearest training shapes, then the best texture among them."""

    least_response = -1.0

    def __init__(self, shape: PlaneShape, bank: TemplateBank) -> None:
        self._mean, self._bank = shape.mean, bank
        self._half_lengths = np.square(bank.shapes).sum(1) / 2

    def base(self, features: np.ndarray) -> np.ndarray:
        return self._mean

    def select(self, coefficients: np.ndarray, texture: np.ndarray) -> np.ndarray:
        distances = self._half_lengths - self._bank.shapes @ coefficients.astype(np.float32)
        nearest = np.argpartition(distances, min(NEIGHBOURS, len(distances)) - 1)[:NEIGHBOURS]
        return best_textures(unit(self._bank.codes[nearest]), texture, BLEND)


class FixedTemplates(NearestTemplates):
    """The paper's baseline: the mean of the training set's templates, whatever the face."""

    def __init__(self, shape: PlaneShape, bank: TemplateBank) -> None:
        super().__init__(shape, bank)
        self._templates = unit(bank.codes.mean(0))

    def select(self, coefficients: np.ndarray, texture: np.ndarray) -> np.ndarray:
        return self._templates
