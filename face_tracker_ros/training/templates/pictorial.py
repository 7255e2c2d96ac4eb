"""Trains the feature detectors and the trees of Pictorial Structure Matching."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from face_tracker_ros.model.templates import INNER, PictorialModel, Structure, mirrored
from face_tracker_ros.tracking.detection.viola_jones import ViolaJones
from face_tracker_ros.tracking.fitting.templates.similarity import Similarity
from face_tracker_ros.training.templates.detectors import sample_face, train_detectors
from face_tracker_ros.training.templates.faces import LabelledFace

_TURNED_ONE_IN = 10
_LABEL_VARIANCE = 0.25


def face_box(detector: ViolaJones, image: np.ndarray, features: np.ndarray) -> np.ndarray | None:
    """The detector's box round a labelled face."""
    height = np.ptp(features.imag)
    boxes = detector.detect(image, min_px=0.9 * height, max_px=2.2 * height)
    return next((box for box in boxes if abs(Similarity.of_box(box).origin - features.mean()) < 0.3 * box[2]), None)


def build_pictorial(faces: Iterable[LabelledFace], detector: ViolaJones) -> PictorialModel:
    """From the faces that the detector finds. Those turned furthest to either side give a structure each."""
    random = np.random.default_rng(0)
    places, samples = [], []
    for face in faces:
        image = face.image()
        if (box := face_box(detector, image, face.features)) is not None:
            places.append(Similarity.of_box(box).from_image(face.features))
            samples += sample_face(image, Similarity.of_box(box), face.features, random)
    both = np.concatenate([places, mirrored(np.array(places))])
    both = both[np.argsort((both[:, INNER].mean(1) - both[:, ~INNER].mean(1)).real)]
    turned = len(both) // _TURNED_ONE_IN
    structures = [build_structure(chosen) for chosen in (both, both[:turned], both[-turned:])]
    return PictorialModel(train_detectors(np.array(samples), random), structures)


def build_structure(places: np.ndarray) -> Structure:
    """The likeliest tree of Gaussian springs. Its root is the feature that the box fixes best."""
    stretches = places[:, :, None] - places[:, None]
    variances = np.stack([stretches.real.var(0), stretches.imag.var(0)], axis=-1) + _LABEL_VARIANCE
    root = int(places.var(0).argmin())
    order, parents = breadth_first_order(minimum_spanning_tree(variances.prod(-1)), root, directed=False)
    parents[root] = root
    variances[root, root] += places[:, root].real.var(), places[:, root].imag.var()
    children = order[::-1]
    edges = np.column_stack([children, parents[children]])
    return Structure(places.mean(0), edges, 0.5 / variances[children, parents[children]])
