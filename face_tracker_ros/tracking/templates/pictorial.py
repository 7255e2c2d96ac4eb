"""The start in a face box: feature detectors under Pictorial Structure Matching (section 4.2)."""

import numpy as np

from face_tracker_ros.model.templates import BOX_PX, COUNT, PATCH_PX, PUPILS, PictorialModel, decode
from face_tracker_ros.tracking.templates._responses import correlate, spread
from face_tracker_ros.tracking.templates.frame import Frame
from face_tracker_ros.tracking.templates.search import NOISE
from face_tracker_ros.tracking.viola_jones import ViolaJones

_REACH_PX = 24
_STEPS = np.arange(_REACH_PX) - _REACH_PX // 2
_SHIFTS = (_STEPS + 1j * _STEPS[:, None]).ravel()
_EYE_ODDS = 5.0
_EYE_VARIANCE = 4.0
_EYE_ZOOM = 1.5
"""The eye cascade's smallest window is then a fifth of the box."""
_EYE_SIDES_PX = 20, 42


def find_eyes(image: np.ndarray, box: Frame, cascade: ViolaJones) -> np.ndarray:
    """The centres of the stock cascade's hits in the top of the box, in its frame."""
    radius = round(_EYE_ZOOM * BOX_PX / 2)
    top = Frame(box.factor / _EYE_ZOOM, box.origin).crop(image, radius)[: radius * 4 // 3]
    hits = cascade.detect(top, *_EYE_SIDES_PX, window_px=_EYE_SIDES_PX[0])
    return np.array([Frame.of_box(hit).origin - complex(radius, radius) for hit in hits]) / _EYE_ZOOM


def match_structure(image: np.ndarray, box: Frame, model: PictorialModel, eyes: np.ndarray) -> np.ndarray:
    """The features in the image, at the exact optimum of the detectors' log odds less the springs' costs."""
    odds = correlate(box.windows(image, model.places, PATCH_PX + _REACH_PX - 1), decode(model.detectors), NOISE)
    misses = np.abs((model.places[PUPILS, None] + _SHIFTS)[..., None] - eyes).min(-1, initial=np.inf)
    odds[PUPILS] += _EYE_ODDS * np.exp(misses**2 / (-2 * _EYE_VARIANCE)).reshape(-1, _REACH_PX, _REACH_PX)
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
