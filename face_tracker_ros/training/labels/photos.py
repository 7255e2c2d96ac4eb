"""The photographs in a data folder, and which of them are held out for validation."""

import zlib
from pathlib import Path

import cv2
import numpy as np

from face_tracker_ros.errors import InputError
from face_tracker_ros.training.labels.tags import has_tag

PHOTO_SETS = ("congress", "fairface", "london", "pointing04", "webmorph_extras")
HELD_OUT_ONE_IN = 12


def photo_files(data: Path) -> list[str]:
    """Every photograph of a face, relative to `data`."""
    files = [path.relative_to(data).as_posix() for name in PHOTO_SETS for path in sorted((data / name).rglob("*.jpg"))]
    if not files:
        raise InputError(f"{data} has no photographs in any of the folders {', '.join(PHOTO_SETS)}")
    return files


def subject_of(file: str) -> str:
    """The same for all pictures of one person, or of one panorama."""
    path = Path(file)
    if path.parts[0] == "pointing04":
        return path.parts[1]
    return path.stem.rpartition("_")[0] if path.parts[0] in ("london", "backgrounds") else path.stem


def held_out(file: str) -> bool:
    """Sunglasses are rare, so three times as many of those are held out."""
    if file.startswith("pointing04/"):
        return subject_of(file) == "s10"
    return zlib.crc32(subject_of(file).encode()) % HELD_OUT_ONE_IN < (3 if has_tag(file, "sunglasses") else 1)


def number_people(files: list[str]) -> dict[str, int]:
    """Counts from 0, and gives all pictures of one person the same number."""
    numbers: dict[tuple[str, str], int] = {}
    return {file: numbers.setdefault((Path(file).parts[0], subject_of(file)), len(numbers)) for file in files}


def read_image(path: Path, flags: int = cv2.IMREAD_GRAYSCALE) -> np.ndarray:
    image = cv2.imread(str(path), flags)
    if image is None:
        raise InputError(f"Cannot read the image {path}")
    return image
