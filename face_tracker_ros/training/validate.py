"""Measures a model on what was held out of its training."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import chi2, spearmanr

from face_tracker_ros import Camera, Config, Face, FaceTracker
from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.training.examples import rehearsal
from face_tracker_ros.training.examples.pack import Pack
from face_tracker_ros.training.labels.photo_fit import load_fits
from face_tracker_ros.training.labels.photos import held_out, read_image

VIDEOS = 32
PUPILS_APART_M = 0.063
QUALITY_BANDS = (0, 0.5, 0.6, 0.7, 0.8, 0.9, 1)


def report(data: Path, work: Path, model: Path) -> Iterator[str]:
    """Lines of Markdown."""
    tracker, pack = FaceTracker(Config(model=str(model), fallback=False)), Pack(work / "validation")
    yield from by_group(tracker, data, work)
    yield from on_backgrounds(tracker, pack)
    yield from under_camera_turns(tracker, pack)
    yield from on_videos(tracker, pack, ShapeModel.load(model))


def still(tracker: FaceTracker, image: np.ndarray, camera: Camera | None = None) -> list[Face]:
    tracker.camera = camera
    tracker.reset()
    return tracker.process(image, 0)


def by_group(tracker: FaceTracker, data: Path, work: Path) -> Iterator[str]:
    """Against the teacher's labels, which no model of ours has touched, where it has any."""
    taught = load_fits(work / "fits.npz")
    found, errors = defaultdict(list), defaultdict(list)
    with (data / "fairface" / "labels.csv").open(encoding="utf-8-sig", newline="") as table:
        rows = list(csv.DictReader(table))
    for row in rows:
        file = f"fairface/images/{Path(row['file']).name}"
        if not held_out(file):
            continue
        faces, fit = still(tracker, read_image(data / file)), taught.get(file)
        age = "under 10" if row["age"] in ("0-2", "3-9") else "50 and over" if row["age"][0] in "56m" else "10 to 49"
        for group in ((0, "All"), (1, row["race"].replace("_", " ")), (2, row["gender"]), (3, f"Age {age}")):
            found[group].append(bool(faces))
            if faces and fit:
                gaps = np.linalg.norm(faces[0].landmarks[17:70] - fit.points_px[17:70], axis=1)
                errors[group].append(100 * gaps.mean() / (PUPILS_APART_M * fit.px_per_m))
    yield "| FairFace group | Photographs | Found, % | Median landmark error, % |\n| --- | --- | --- | --- |"
    for group, hits in sorted(found.items()):
        yield f"| {group[1]} | {len(hits)} | {100 * np.mean(hits):.1f} | {np.median(errors[group]):.2f} |"


def on_backgrounds(tracker: FaceTracker, pack: Pack) -> Iterator[str]:
    scenes = [cv2.resize(scene, None, fx=zoom, fy=zoom) for scene in pack.scenes for zoom in (1, 1.67)]
    faces = sum(len(still(tracker, scene)) for scene in scenes)
    yield f"\nFaces reported in {len(pack.scenes)} backgrounds, each at two sizes: {faces}"


def under_camera_turns(tracker: FaceTracker, pack: Pack) -> Iterator[str]:
    """The pose must turn exactly as the camera does. A face that is not found counts as an infinite error."""
    camera = Camera.default(640, 480)
    lens = np.array([[camera.focal_px, 0, 319.5], [0, camera.focal_px, 239.5], [0, 0, 1]])
    turn = Rotation.from_euler("yz", [20, 50], degrees=True)
    errors = []
    for grey, fit in pack.photos[::4]:
        placed = np.array([[1, 0, 319.5 - fit.centre_px[0]], [0, 1, 239.5 - fit.centre_px[1]], [0, 0, 1]])
        poses = []
        for rotation in (np.eye(3), turn.as_matrix()):
            image = cv2.warpPerspective(grey, lens @ rotation @ np.linalg.inv(lens) @ placed, (640, 480))
            poses += [face.pose.rotation for face in still(tracker, image, camera) if face.pose]
        errors.append((poses[1].inv() * turn * poses[0]).magnitude() if len(poses) == 2 else np.inf)
    median = np.degrees(np.median(errors))
    yield f"\nMedian error when the camera turns 20 degrees and rolls 50, {len(errors)} photographs: {median:.2f}"


def on_videos(tracker: FaceTracker, pack: Pack, shape: ShapeModel) -> Iterator[str]:
    """One constant rotation is removed for each person, as their head's own frame is a matter of convention."""
    tracker.camera, rows = rehearsal.CAMERA, []
    for video in rehearsal.videos(pack, shape, VIDEOS):
        tracker.reset()
        seen = [
            (face.pose, face.quality, truth)
            for frame, (image, truth) in enumerate(zip(video.images, video.rotations, strict=True))
            for face in tracker.process(image, frame / 30)
            if face.pose
        ]
        if not seen:
            continue
        residuals = Rotation.from_matrix([pose.matrix.T @ truth for pose, _, truth in seen])
        for (pose, quality, truth), error in zip(seen, (residuals * residuals.mean().inv()).as_rotvec(), strict=True):
            error = truth @ error
            rows.append((np.linalg.norm(error), quality, error @ np.linalg.solve(pose.covariance[3:, 3:], error)))
    radians, qualities, distances = np.array(rows).reshape(-1, 3).T
    errors = np.degrees(radians)
    yield (
        f"\nRendered videos: {100 * len(errors) / (VIDEOS * rehearsal.FRAMES):.1f}% posed, "
        f"median error {np.median(errors):.2f} degrees, "
        f"{100 * np.mean(distances < chi2.ppf(0.95, 3)):.1f}% inside the 95% region, "
        f"rank correlation of quality and error {spearmanr(qualities, errors)[0]:.2f}\n"
    )
    yield "| Quality | Frames | Median error, degrees |\n| --- | --- | --- |"
    bands = np.digitize(qualities, QUALITY_BANDS[1:-1])
    for band in np.unique(bands):
        within = errors[bands == band]
        yield f"| {QUALITY_BANDS[band]} to {QUALITY_BANDS[band + 1]} | {len(within)} | {np.median(within):.2f} |"
