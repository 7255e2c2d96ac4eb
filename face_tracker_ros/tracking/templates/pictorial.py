"""The start in a face box: feature detectors under Pictorial Structure Matching (section 4.2)."""

import numpy as np

from face_tracker_ros.model.templates import COUNT, PictorialModel, decode
from face_tracker_ros.tracking.templates._responses import correlate, spread
from face_tracker_ros.tracking.templates.frame import Frame
from face_tracker_ros.tracking.templates.search import NOISE

_REACH_PX = 24
_STEPS = np.arange(_REACH_PX) - _REACH_PX // 2
_SHIFTS = (_STEPS + 1j * _STEPS[:, None]).ravel()


def match_structure(image: np.ndarray, box: Frame, model: PictorialModel) -> np.ndarray:
    """The features in the image, at the exact optimum of the detectors' log odds less the springs' costs."""
    odds = correlate(box.windows(image, model.places, _REACH_PX), decode(model.detectors), NOISE)
    return box.to_image(model.places + best_shifts(odds, model))


def best_shifts(odds: np.ndarray, model: PictorialModel) -> np.ndarray:
    """Dynamic programming over the tree. Each surface is centred on its feature's place, where springs rest."""
    springs = list(zip(model.edges.tolist(), model.stiffness.tolist(), strict=True))
    odds = odds.copy()
    for (child, parent), stiffness in springs[:-1]:
        odds[parent] += spread(odds[child, None], *stiffness)[0]
    shifts = np.zeros(COUNT, complex)
    for (child, parent), (across, down) in reversed(springs):
        stretch = _SHIFTS - shifts[parent]
        shifts[child] = _SHIFTS[np.argmax(odds[child].ravel() - across * stretch.real**2 - down * stretch.imag**2)]
    return shifts
