"""The pose and its covariance, where the truth is known: under a turning camera, and on renders."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import chi2, spearmanr

from face_tracker_ros import Camera, FaceTracker
from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.training.examples import rehearsal
from face_tracker_ros.training.examples.pack import Pack
from face_tracker_ros.training.validation.stills import median, still, table

VIDEOS = 32
QUALITY_BANDS = (0, 0.5, 0.6, 0.7, 0.8, 0.9, 1)


def under_camera_turns(tracker: FaceTracker, pack: Pack) -> Iterator[str]:
    """The pose must turn exactly as the camera does. A face that is not found counts as an infinite error."""
    camera = Camera.default(640, 480)
    lens = np.array([[camera.focal_px, 0, 319.5], [0, camera.focal_px, 239.5], [0, 0, 1]])
    turn = Rotation.from_euler("yz", [20, 50], degrees=True)
    errors = []
    for grey, fit, *_ in pack.photos[::4]:
        placed = np.array([[1, 0, 319.5 - fit.centre_px[0]], [0, 1, 239.5 - fit.centre_px[1]], [0, 0, 1]])
        poses = []
        for rotation in (np.eye(3), turn.as_matrix()):
            image = cv2.warpPerspective(grey, lens @ rotation @ np.linalg.inv(lens) @ placed, (640, 480))
            if (face := still(tracker, image, camera)) and face.pose:
                poses.append(face.pose.rotation)
        errors.append((poses[1].inv() * turn * poses[0]).magnitude() if len(poses) == 2 else np.inf)
    error = median(np.degrees(errors).tolist())
    yield f"\nMedian error when the camera turns 20 degrees and rolls 50, {len(errors)} photographs: {error}"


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
        f"rank correlation of quality and error {spearmanr(qualities, errors)[0]:.2f}"
    )
    bands = np.digitize(qualities, QUALITY_BANDS[1:-1])
    within = {f"{QUALITY_BANDS[band]} to {QUALITY_BANDS[band + 1]}": errors[bands == band] for band in np.unique(bands)}
    yield table(
        ("Quality", "Frames", "Median error, degrees"),
        ((band, len(values), median(values.tolist())) for band, values in within.items()),
    )
