"""Copies OpenCV's stock face cascade into the model, because not every build of OpenCV can find its own."""

from pathlib import Path

import cv2
import numpy as np

from face_tracker_ros.files import replacing
from face_tracker_ros.model.archive import save_part

SOURCE = "haarcascade_frontalface_alt2.xml"


def build(data: Path, work: Path, out: Path) -> None:
    """Needs OpenCV from PyPI, which carries the file. Its opening comment names its maker and licence."""
    text = Path(cv2.data.haarcascades, SOURCE).read_bytes()  # type: ignore[attr-defined]
    save_part(out, "cascades", {"frontal": np.frombuffer(text, np.uint8)})
    notice = text.decode().partition("<!--")[2].partition("-->")[0]
    with replacing(out / "cascades.LICENSE.txt") as path:
        path.write_text(f"cascades.npz holds OpenCV's {SOURCE}, unchanged.\n{notice}", encoding="utf-8")
