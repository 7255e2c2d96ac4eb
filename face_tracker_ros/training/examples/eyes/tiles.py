"""Training examples of one right eye: upright, of one size, centred between its corners, and labelled."""

from typing import NamedTuple

import cv2
import numpy as np

from face_tracker_ros.model.shape import RIGHT_EYE, SEARCHED, ShapeModel
from face_tracker_ros.tracking.geometry.head import MIRRORED
from face_tracker_ros.training.examples.pack import Photo
from face_tracker_ros.training.examples.tiles import levelling
from face_tracker_ros.training.labels.tags import has_tag

HEIGHT_PX, WIDTH_PX = 56, 80
PX_PER_MM = 1.25
MIDDLE_PX = np.array([WIDTH_PX - 1, HEIGHT_PX - 1]) / 2
UNKNOWN = np.nan


class EyeTile(NamedTuple):
    """A label that is not known is NaN."""

    layers: np.ndarray
    """uint8 (2, HEIGHT_PX, WIDTH_PX): grey times opacity, and opacity."""
    points: np.ndarray
    """The lids' six and the pupil, in millimetres from the middle."""
    facing: np.ndarray
    gaze: np.ndarray
    """Both as deflections from the line to the camera."""
    visible: np.ndarray
    closed: np.ndarray
    openness: np.ndarray


def eye_tile(grey: np.ndarray, opacity: np.ndarray, *labels: np.ndarray | float) -> EyeTile:
    layers = np.rint(np.stack([grey.clip(0, 255) * opacity, 255 * opacity])).astype(np.uint8)
    return EyeTile(layers, *(np.asarray(label, np.float32) for label in labels))


def rendered_tile(
    grey: np.ndarray,
    opacity: np.ndarray,
    points: np.ndarray,
    rotation: np.ndarray,
    gaze: np.ndarray,
    visible: float,
    closure: float,
) -> EyeTile:
    """`closure` runs from 0, where the lids rest for this gaze, to 1."""
    if closure >= 0.6:
        points[6], gaze = UNKNOWN, gaze * UNKNOWN
    closed = float(np.interp(closure, (0.55, 0.85), (0, 1)))
    return eye_tile(grey, opacity, points, deflection(rotation[:, 0]), deflection(gaze), visible, closed, 1 - closure)


def deflection(direction: np.ndarray) -> np.ndarray:
    """Of a unit vector in the frame of a camera that looks straight at the eye."""
    aside = np.hypot(*direction[:2])
    return direction[:2] * np.arctan2(aside, -direction[2]) / max(aside, 1e-9)


def in_sight(rotation: np.ndarray) -> float:
    """1 while the right eye shows well, and 0 once the nose, the brow or the cheek hides it. NaN between."""
    ahead, left, up = -rotation[2]
    yaw, pitch = np.degrees(np.arctan2(left, ahead)), np.degrees(np.arcsin(up))
    if not (-105 < yaw < 68 and -68 < pitch < 58):
        return 0.0
    return 1.0 if -88 < yaw < 52 and -55 < pitch < 42 else UNKNOWN


def mirrored(photo: Photo, shape: ShapeModel) -> Photo:
    """The left eye becomes the right one."""
    fit, width = photo.fit, photo.grey.shape[1]
    fit = fit._replace(
        rotation=fit.rotation * MIRRORED,
        translation=fit.translation * (-1, 1, 1),
        centre_px=fit.centre_px * (-1, 1) + (width - 1, 0),
        points_px=shape.mirrored(fit.points_px[:SEARCHED], width),
    )
    return Photo(np.ascontiguousarray(photo.grey[:, ::-1]), fit, photo.file, photo.gaze * (-1, 1, 1))


def from_photo(photo: Photo) -> EyeTile:
    fit, level = photo.fit, levelling(photo.fit.rotation)
    px_per_mm = fit.focal_px / fit.posed(np.array([-0.018, -0.031, -0.004]))[2] / 1000
    linear, middle_px = level[:2, :2] / px_per_mm, fit.points_px[[36, 39]].mean(0)
    warp = np.column_stack([PX_PER_MM * linear, MIDDLE_PX - PX_PER_MM * linear @ middle_px])
    grey = cv2.warpAffine(photo.grey, warp, (WIDTH_PX, HEIGHT_PX), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    points, rotation = (fit.points_px[RIGHT_EYE] - middle_px) @ linear.T, level @ fit.rotation
    visible, gaze = in_sight(rotation), deflection(level @ photo.gaze)
    closed = float(has_tag(photo.file, "eyes_closed"))
    if (
        has_tag(photo.file, "sunglasses")
        or not (middle_px >= 0).all()
        or not (middle_px < photo.grey.shape[::-1]).all()
    ):
        visible = 0.0
    elif has_tag(photo.file, "eyes_unclear"):
        visible, closed = UNKNOWN, UNKNOWN
    elif gaze[1] > np.radians(40):  # The lids hide an eye that looks so far down.
        closed = UNKNOWN
    if closed == 1:
        points[6] = UNKNOWN
    return eye_tile(grey, np.ones(grey.shape), points, deflection(rotation[:, 0]), gaze, visible, closed, 1 - closed)
