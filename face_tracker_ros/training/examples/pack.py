"""The training set as one small folder, which is all that a machine with a GPU needs."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from face_tracker_ros.training.heads import ICT_FILE, HeadMesh
from face_tracker_ros.training.labels.photo_fit import PhotoFit, fit_columns, fit_rows
from face_tracker_ros.training.labels.photos import held_out, read_image

PX_PER_M = 620
SPAN_M = 0.33
WEBP_QUALITY = 86


class Photo(NamedTuple):
    grey: np.ndarray
    fit: PhotoFit


def write_pack(data: Path, fits: Mapping[str, PhotoFit], folder: Path, validation: bool = False) -> None:
    """Pack either the training or the held-out side of the split."""
    files = [file for file in fits if held_out(file) == validation]
    photos = [trimmed(read_image(data / file), fits[file]) for file in tqdm(files, "packing")]
    scenes = sorted((data / "backgrounds").rglob("*.jpg"))
    images = [photo.grey for photo in photos]
    images += [read_image(path) for path in scenes if held_out(path.relative_to(data).as_posix()) == validation]
    encoded = [cv2.imencode(".webp", image, [cv2.IMWRITE_WEBP_QUALITY, WEBP_QUALITY])[1].ravel() for image in images]
    (folder / ICT_FILE).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(data / ICT_FILE, folder / ICT_FILE)
    np.savez_compressed(
        folder / "images.npz",
        files=files,
        encoded=np.concatenate(encoded),
        ends=np.cumsum([len(image) for image in encoded]),
        **fit_columns([photo.fit for photo in photos]),  # type: ignore[arg-type]
    )


def trimmed(grey: np.ndarray, fit: PhotoFit) -> Photo:
    """The part round the head, at no more detail than the network can use."""
    scale = min(1.0, PX_PER_M / fit.px_per_m)
    grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    fit = fit.resized(scale, np.full(2, 0.5 / scale - 0.5))
    reach = SPAN_M / 2 * fit.px_per_m
    left, top = np.maximum(fit.centre_px - reach, 0).astype(int)
    right, bottom = (fit.centre_px + reach).astype(int)
    return Photo(grey[top:bottom, left:right], fit.resized(1, np.array([left, top])))


class Pack:
    def __init__(self, folder: Path) -> None:
        self.mesh = HeadMesh(folder)
        columns = dict(np.load(folder / "images.npz"))
        encoded = np.split(columns["encoded"], columns["ends"][:-1])
        images = [np.asarray(cv2.imdecode(image, cv2.IMREAD_GRAYSCALE)) for image in encoded]
        self.files = [str(file) for file in columns["files"]]
        self.photos = [Photo(image, fit) for image, fit in zip(images, fit_rows(columns), strict=False)]
        self.scenes = images[len(self.photos) :]
