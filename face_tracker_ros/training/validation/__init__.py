"""Measures a model on what was held out of its training."""

from collections.abc import Iterator
from pathlib import Path

from face_tracker_ros import Config, FaceTracker
from face_tracker_ros.errors import InputError
from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.training.examples.pack import Pack
from face_tracker_ros.training.labels.photo_fit import load_fits
from face_tracker_ros.training.validation import eyes, faces, looks, pose
from face_tracker_ros.training.validation.stills import held_out_faces, read_groups


def report(data: Path | None, work: Path, model: Path) -> Iterator[str]:
    """Lines of Markdown. Without `data`, only a user's own images are measured."""
    if not (work / "validation" / "images.npz").exists():
        raise InputError(f"{work} holds no held-out images. Give the --work folder of a build")
    tracker, pack = FaceTracker(Config(model=str(model), fallback=False)), Pack(work / "validation", model)
    yield from faces.on_own_images(tracker, pack)
    if data is None:
        return
    found, groups = held_out_faces(tracker, data), read_groups(data)
    taught = load_fits(work / "fits.npz") if (work / "fits.npz").exists() else {}
    yield from faces.by_group(found, groups, taught)
    yield from faces.on_backgrounds(tracker, pack)
    yield from eyes.by_group(found, groups)
    yield from eyes.when_hidden(found)
    if taught:
        yield from faces.expression(found, work)
    yield from looks.on_pairs(model, data)
    yield from pose.under_camera_turns(tracker, pack)
    yield from pose.on_videos(tracker, pack, ShapeModel.load(model))
