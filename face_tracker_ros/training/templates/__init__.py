"""Builds `templates.npz`: the Template Selection Tracker's shape model, template bank and pictorial structure."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from face_tracker_ros.model.archive import save_part
from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.model.templates import (
    FEATURES,
    PART,
    PATCH_PX,
    PlaneShape,
    TemplateBank,
    as_pairs,
    decode,
    encode,
    unit,
)
from face_tracker_ros.tracking.detection.viola_jones import ViolaJones
from face_tracker_ros.tracking.fitting.templates.selection import NearestTemplates
from face_tracker_ros.tracking.fitting.templates.similarity import Similarity
from face_tracker_ros.training.templates.faces import LabelledFace, load_faces
from face_tracker_ros.training.templates.pictorial import build_pictorial
from face_tracker_ros.training.templates.shape import build_shape

BANK_FACES = 1900
DETECTOR_FACES = 5500

_LEVELS = 20
"""A unit code is rounded to this many steps."""


def build(data: Path, work: Path, out: Path) -> None:
    """Needs the photographs' fits in `work`, and the 3D shape model and the cascades in `out`."""
    faces = load_faces(data, work)
    shape = build_shape(np.array([face.landmarks for face in faces.training]), ShapeModel.load(out).mirror)
    features, textures = _sample(faces.training[:BANK_FACES], shape)
    codes = np.round(_LEVELS * textures).astype(np.int8)
    ratio = _response_ratio(faces.verification, shape, TemplateBank.of(shape, features, codes))
    pictorial = build_pictorial(tqdm(faces.training[:DETECTOR_FACES], "feature detectors"), ViolaJones(out))
    bank: dict[str, np.ndarray] = {
        "features": as_pairs(features).astype(np.float16),
        "codes": np.ascontiguousarray(codes.T),
    }
    save_part(out, PART, replace(shape, response_ratio=ratio).arrays() | bank | pictorial.arrays())


def _sample(faces: list[LabelledFace], shape: PlaneShape) -> tuple[np.ndarray, np.ndarray]:
    """Each face's features in the model's frame, and the unit codes of its patches."""
    features, textures = [], []
    for face in tqdm(faces, "templates"):
        frame = Similarity.fitted(shape.mean[FEATURES], face.features)
        features.append(frame.from_image(face.features))
        textures.append(unit(encode(frame.windows(face.image(), features[-1], PATCH_PX))))
    return np.array(features), np.array(textures)


def _response_ratio(faces: list[LabelledFace], shape: PlaneShape, bank: TemplateBank) -> float:
    """R of section 3.3: the ratio of equation 4's two terms at the true points of unseen faces."""
    features, textures = _sample(faces, shape)
    shapes, selection = shape.coefficients(features - shape.mean[FEATURES]), NearestTemplates(shape, bank)
    patches = decode(textures)
    responses = np.vdot([selection.select(*face) for face in zip(features, patches, strict=True)], patches)
    return float(responses / np.sum(shapes**2 / shape.variances))
