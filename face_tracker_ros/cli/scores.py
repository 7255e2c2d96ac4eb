"""The error measures: point-to-point distance (Cristinacce and Cootes, equation 5), rotation and gaze."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from face_tracker_ros.cli.labels import Rows
from face_tracker_ros.errors import InputError
from face_tracker_ros.tracking.geometry.head import FRONTAL

OUTLINE = 17
"""The points before this one lie on the jaw's outline, which neither paper scores."""
FEWEST_FOR_OFFSET = 20
"""An offset taken from fewer faces would swallow their own errors."""


class Errors(NamedTuple):
    """One value for each labelled face: infinite where it was missed, NaN where that kind of label is absent."""

    landmark_pct: np.ndarray
    landmark_raw_pct: np.ndarray
    pose_deg: np.ndarray
    pose_raw_deg: np.ndarray
    true_angles_deg: np.ndarray
    quality: np.ndarray
    gaze_deg: np.ndarray
    stated_gaze_deg: np.ndarray


def compare(truth: Rows, result: Rows, raw: bool = False) -> Errors:
    """Unless `raw`, one constant offset for each point and one for the head's frame are taken out."""
    matched = _match(truth, result)
    points, quaternions, quality, gazes, stated = (
        np.concatenate([values, np.full_like(values[:1], np.nan)])[matched]
        for values in (result.points, result.quaternions, result.quality, result.gazes, result.gaze_error_deg)
    )
    landmark, landmark_raw = _landmark_errors(truth, points)
    pose, pose_raw, angles = _pose_errors(truth.quaternions, quaternions)
    landmark, pose = (landmark_raw, pose_raw) if raw else (landmark, pose)
    gaze = np.degrees(np.arctan2(np.linalg.norm(np.cross(truth.gazes, gazes), axis=1), (truth.gazes * gazes).sum(1)))
    gaze[np.isnan(gaze) & np.isfinite(truth.gazes).all(1)] = np.inf
    return Errors(landmark, landmark_raw, pose, pose_raw, angles, quality, gaze, stated)


def pool(parts: Sequence[Errors]) -> Errors:
    return Errors(*map(np.concatenate, zip(*parts, strict=True)))


def summarise(errors: Errors) -> dict[str, float | None]:
    """None stands for a median that is a miss."""
    figures = {"faces": float(len(errors.quality))}
    labelled = ~np.isnan(errors.landmark_pct)
    if labelled.any():
        landmark = errors.landmark_pct[labelled]
        figures |= {
            "found_pct": 100 * np.isfinite(landmark).mean(),
            "landmark_median_pct": np.median(landmark),
            "landmark_median_raw_pct": np.median(errors.landmark_raw_pct[labelled]),
            "landmark_within_7.5_pct": 100 * (landmark < 7.5).mean(),
            "landmark_failed_pct": 100 * (landmark > 15).mean(),
        }
    labelled = ~np.isnan(errors.pose_deg)
    if labelled.any():
        pose = errors.pose_deg[labelled]
        figures |= {
            "posed_pct": 100 * np.isfinite(pose).mean(),
            "pose_median_deg": np.median(pose),
            "pose_median_raw_deg": np.median(errors.pose_raw_deg[labelled]),
            "pose_within_10_pct": 100 * (pose < 10).mean(),
            "pose_wrong_pct": 100 * (np.isfinite(pose) & (pose > 25)).mean(),
        }
    labelled = ~np.isnan(errors.gaze_deg)
    if labelled.any():
        gaze, stated = errors.gaze_deg[labelled], errors.stated_gaze_deg[labelled]
        figures |= {
            "gaze_given_pct": 100 * np.isfinite(gaze).mean(),
            "gaze_median_deg": np.median(gaze),
            "gaze_wrong_pct": 100 * (np.isfinite(gaze) & (gaze > 20)).mean(),
        }
        if np.isfinite(stated).any():
            figures["gaze_within_twice_stated_pct"] = 100 * (gaze < 2 * stated)[np.isfinite(stated)].mean()
    rounded = {name: round(float(value), 2) if np.isfinite(value) else None for name, value in figures.items()}
    return rounded | {"faces": len(errors.quality)}


def _match(truth: Rows, result: Rows) -> np.ndarray:
    """For each label, the result's row: the face nearest to the labelled points, else the first. -1 if none."""
    rows_of = defaultdict(list)
    for row, key in enumerate(result.keys):
        rows_of[key].append(row)
    if not any(key in rows_of for key in truth.keys):
        raise InputError(
            f"No '{truth.key}' of the labels {truth.path} occurs in the result: "
            f"they begin with '{truth.keys[0]}', and it with '{result.keys[0]}'"
        )
    matched = []
    for key, wanted in zip(truth.keys, truth.points, strict=True):
        rows = rows_of.get(key, [-1])
        matched.append(rows[int(np.nansum(abs(result.points[rows] - wanted), (1, 2)).argmin())])
    return np.array(matched)


def _landmark_errors(truth: Rows, found_xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean distance over the labelled inner points, as a percentage of the distance between the pupils."""
    wanted, found = truth.points @ [1, 1j], found_xy @ [1, 1j]
    between_eyes = _eye(wanted, 69, 42) - _eye(wanted, 68, 36)
    scale = np.where(np.isnan(truth.scale), abs(between_eyes), truth.scale)
    labelled = ~np.isnan(wanted[:, OUTLINE:])
    unscaled = labelled.any(1) & ~(scale > 0)
    if unscaled.any():
        raise InputError(f"{truth.path} has neither both eyes nor a 'scale' for '{truth.keys[unscaled.argmax()]}'")
    upright = np.exp(-1j * np.nan_to_num(np.angle(between_eyes))) / np.where(scale > 0, scale, 1)
    misses = 100 * (found - wanted)[:, OUTLINE:] * upright[:, None]
    offset = np.zeros(misses.shape[1], complex)
    enough = (~np.isnan(misses)).sum(0) >= FEWEST_FOR_OFFSET
    if enough.any():
        offset[enough] = np.nanmedian(misses.real[:, enough], 0) + 1j * np.nanmedian(misses.imag[:, enough], 0)
    share = np.where(labelled.any(1), 1 / np.maximum(labelled.sum(1), 1), np.nan)
    distances = np.where(np.isnan(misses), np.inf, abs(np.stack([misses - offset, misses])))
    without_offset, raw = np.where(labelled, distances, 0).sum(2) * share
    return without_offset, raw


def _eye(points: np.ndarray, pupil: int, corner: int) -> np.ndarray:
    """The pupil where it is labelled, or else the point between the eye's corners."""
    return np.where(np.isnan(points[:, pupil]), (points[:, corner] + points[:, corner + 3]) / 2, points[:, pupil])


def _pose_errors(wanted: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The angle between each pair of rotations, without the offset and with it, and the labels' own angles."""
    labelled = ~np.isnan(wanted).any(1)
    posed = labelled & ~np.isnan(found).any(1)
    raw, angles = np.where(labelled, np.inf, np.nan), np.full((len(wanted), 3), np.nan)
    without_offset = raw.copy()
    if labelled.any():
        turns = Rotation.from_matrix(FRONTAL).inv() * Rotation.from_quat(wanted[labelled])
        angles[labelled] = turns.as_euler("ZYX", degrees=True)
    if posed.any():
        misses = Rotation.from_quat(found[posed]).inv() * Rotation.from_quat(wanted[posed])
        offset = _median_rotation(misses) if posed.sum() >= FEWEST_FOR_OFFSET else Rotation.identity()
        raw[posed] = np.degrees(misses.magnitude())
        without_offset[posed] = np.degrees((misses * offset.inv()).magnitude())
    return without_offset, raw, angles


def _median_rotation(rotations: Rotation) -> Rotation:
    """Weiszfeld's iteration for the geometric median, which a few lost frames cannot drag away."""
    centre = rotations.mean()
    for _ in range(25):
        steps = (rotations * centre.inv()).as_rotvec()
        weights = 1 / np.hypot(np.linalg.norm(steps, axis=1), np.radians(0.3))
        centre = Rotation.from_rotvec(weights @ steps / weights.sum()) * centre
    return centre
