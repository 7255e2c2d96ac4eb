"""The start in a face box: feature detectors under Pictorial Structure Matching (section 4.2)."""

import numpy as np

from face_tracker_ros.model.templates import (
    BOX_PX,
    COUNT,
    PATCH_PX,
    PUPILS,
    Detectors,
    PictorialModel,
    Structure,
    encode_everywhere,
    unit,
)
from face_tracker_ros.tracking.detection.viola_jones import ViolaJones
from face_tracker_ros.tracking.fitting.templates._responses import spread
from face_tracker_ros.tracking.fitting.templates.similarity import Similarity

_REACH_PX = 24
_STEPS = np.arange(_REACH_PX) - _REACH_PX // 2
_SHIFTS = (_STEPS + 1j * _STEPS[:, None]).ravel()
_TIGHT_SCALE = 0.83
_TIGHT_CENTRE = -1.5j
_EYE_ODDS = 5.0
_EYE_VARIANCE = 4.0
_EYE_ZOOM = 1.5
"""The eye cascade's smallest window is then a fifth of the box."""
_EYE_SIDES_PX = 20, 42


def match_structures(
    image: np.ndarray, box: Similarity, model: PictorialModel, cascade: ViolaJones
) -> list[np.ndarray]:
    """Starts for the features, in the image: one for each structure, and one in case the box is too loose."""
    eyes, tight = (
        _find_eyes(image, box, cascade),
        Similarity(box.factor * _TIGHT_SCALE, box.origin + box.factor * _TIGHT_CENTRE),
    )
    trials = [*((box, structure) for structure in model.structures), (tight, model.structures[0])]
    return [_match(image, frame, structure, model.detectors, eyes) for frame, structure in trials]


def _find_eyes(image: np.ndarray, box: Similarity, cascade: ViolaJones) -> np.ndarray:
    """The centres of the stock cascade's hits in the top of the box."""
    radius, zoomed = round(_EYE_ZOOM * BOX_PX / 2), Similarity(box.factor / _EYE_ZOOM, box.origin)
    hits = cascade.detect(zoomed.crop(image, radius)[: radius * 4 // 3], *_EYE_SIDES_PX, window_px=_EYE_SIDES_PX[0])
    return zoomed.to_image(np.array([Similarity.of_box(hit).origin - complex(radius, radius) for hit in hits]))


def _match(
    image: np.ndarray, box: Similarity, structure: Structure, detectors: Detectors, eyes: np.ndarray
) -> np.ndarray:
    """The features that maximise the detectors' log odds less the springs' costs."""
    codes = unit(encode_everywhere(box.windows(image, structure.places, PATCH_PX + _REACH_PX - 1)))
    # Row by row, each product is too small for BLAS to wake its threads.
    odds = np.ascontiguousarray(detectors.odds(codes.swapaxes(0, 1)).swapaxes(0, 1))
    pupils = structure.places[PUPILS, None] + _SHIFTS
    misses = np.abs(pupils[..., None] - box.from_image(eyes)).min(-1, initial=np.inf)
    odds[PUPILS] += _EYE_ODDS * np.exp(misses**2 / (-2 * _EYE_VARIANCE)).reshape(-1, _REACH_PX, _REACH_PX)
    return box.to_image(structure.places + best_shifts(odds, structure))


def best_shifts(odds: np.ndarray, structure: Structure) -> np.ndarray:
    """Dynamic programming over the tree. Each surface is centred on its feature's place, where springs rest."""
    springs = list(zip(structure.edges.tolist(), structure.stiffness.tolist(), strict=True))
    odds = odds.copy()
    for (child, parent), stiffness in springs[:-1]:
        odds[parent] += spread(odds[child, None], *stiffness)[0]
    shifts = np.zeros(COUNT, complex)
    for (child, parent), (across, down) in reversed(springs):
        stretch = _SHIFTS - shifts[parent]
        shifts[child] = _SHIFTS[np.argmax(odds[child].ravel() - across * stretch.real**2 - down * stretch.imag**2)]
    return shifts
