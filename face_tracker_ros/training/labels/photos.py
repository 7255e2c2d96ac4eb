"""The photographs in a data folder, and which of them are held out for validation."""

import zlib
from pathlib import Path

import cv2
import numpy as np

from face_tracker_ros.errors import InputError

PHOTO_SETS = ("congress", "fairface", "london", "pointing04", "webmorph_extras")
HELD_OUT_ONE_IN = 12


def photo_files(data: Path) -> list[str]:
    """Every photograph of a face, relative to `data`."""
    files = [path.relative_to(data).as_posix() for name in PHOTO_SETS for path in sorted((data / name).rglob("*.jpg"))]
    if not files:
        raise InputError(f"{data} has no photographs in any of the folders {', '.join(PHOTO_SETS)}")
    return files


def held_out(file: str) -> bool:
    """All pictures of one person, or of one panorama, fall on the same side of the split."""
    path = Path(file)
    if path.parts[0] == "pointing04":
        return path.parts[1] == "s10"
    subject = path.stem.rpartition("_")[0] if path.parts[0] in ("london", "backgrounds") else path.stem
    return zlib.crc32(subject.encode()) % HELD_OUT_ONE_IN == 0


def read_image(path: Path, flags: int = cv2.IMREAD_GRAYSCALE) -> np.ndarray:
    image = cv2.imread(str(path), flags)
    if image is None:
        raise InputError(f"Cannot read the image {path}")
    return image
