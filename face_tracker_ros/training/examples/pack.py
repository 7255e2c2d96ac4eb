"""The training set as one small folder, which is all that a machine with a GPU needs."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from face_tracker_ros.camera import Camera
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.synthetic.cabin import cabin
from face_tracker_ros.training.heads import ICT_FILE, load_mesh
from face_tracker_ros.training.labels.gazes import known_gazes
from face_tracker_ros.training.labels.photo_fit import PhotoFit, fit_columns, fit_rows
from face_tracker_ros.training.labels.photos import held_out, read_image

WEBP_QUALITY = 86
_UNKNOWN = np.full(3, np.nan)


class Region(NamedTuple):
    """The part of each photograph that is kept, at no more detail than a network can use."""

    px_per_m: float
    span_m: tuple[float, float]
    anchors: list[int]
    """It is centred on these points' mean, or without any, on the head."""


HEAD = Region(620, (0.33, 0.33), [])
EYES = Region(1250, (0.15, 0.085), [36, 39, 42, 45])


class Photo(NamedTuple):
    grey: np.ndarray
    fit: PhotoFit
    file: str
    """Relative to the data folder, or absolute for a user's own image."""
    gaze: np.ndarray = _UNKNOWN
    """A unit vector in the camera's frame, or NaN."""


def write_pack(
    data: Path | None, fits: Mapping[str, PhotoFit], folder: Path, region: Region, validation: bool = False
) -> None:
    """Pack either the training or the held-out side of the split. Without `data`, painted cabins are the scenes."""
    files, gazes = [file for file in fits if held_out(file) == validation], known_gazes(data, fits) if data else {}
    photos = [
        trimmed(Photo(read_image(Path(data or "", file)), fits[file], file), region)
        for file in tqdm(files, "packing", disable=None)
    ]
    images = [photo.grey for photo in photos]
    folder.mkdir(parents=True, exist_ok=True)
    if data:
        scenes = [path.relative_to(data).as_posix() for path in sorted((data / "backgrounds").rglob("*.jpg"))]
        images += [read_image(data / file) for file in scenes if held_out(file) == validation]
        (folder / ICT_FILE).parent.mkdir(exist_ok=True)
        shutil.copyfile(data / ICT_FILE, folder / ICT_FILE)
    else:
        images += [cv2.cvtColor(cabin(Camera.default(384, 288, 100), seed), cv2.COLOR_BGR2GRAY) for seed in range(4)]
    encoded = [cv2.imencode(".webp", image, [cv2.IMWRITE_WEBP_QUALITY, WEBP_QUALITY])[1].ravel() for image in images]
    np.savez_compressed(
        folder / "images.npz",
        files=files,
        gazes=[gazes.get(file, _UNKNOWN) for file in files],
        encoded=np.concatenate(encoded),
        ends=np.cumsum([len(image) for image in encoded]),
        **fit_columns([photo.fit for photo in photos]),  # type: ignore[arg-type]
    )


def trimmed(photo: Photo, region: Region) -> Photo:
    scale = min(1.0, region.px_per_m / photo.fit.px_per_m)
    grey = cv2.resize(photo.grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    fit = photo.fit.resized(scale, np.full(2, 0.5 / scale - 0.5))
    middle = fit.points_px[region.anchors].mean(0) if region.anchors else fit.centre_px
    middle, reach = middle.clip(0, grey.shape[::-1]), np.multiply(region.span_m, fit.px_per_m / 2)
    (left, top), (right, bottom) = np.maximum(middle - reach, 0).astype(int), (middle + reach).astype(int)
    return photo._replace(grey=grey[top:bottom, left:right], fit=fit.resized(1, np.array([left, top])))


class Pack:
    def __init__(self, folder: Path, model: Path = SHIPPED) -> None:
        self.mesh = load_mesh(folder if (folder / ICT_FILE).exists() else None, model)
        columns = dict(np.load(folder / "images.npz"))
        encoded = np.split(columns["encoded"], columns["ends"][:-1])
        images = [np.asarray(cv2.imdecode(image, cv2.IMREAD_GRAYSCALE)) for image in encoded]
        self.photos = list(map(Photo, images, fit_rows(columns), map(str, columns["files"]), columns["gazes"]))
        self.scenes = images[len(self.photos) :]
