"""Copies OpenCV's stock cascades into the model, because not every build of OpenCV can find its own."""

from pathlib import Path

import cv2
import numpy as np

from face_tracker_ros.files import replacing
from face_tracker_ros.model.archive import save_part

SOURCES = {"frontal": "haarcascade_frontalface_alt2.xml", "eye": "haarcascade_eye.xml"}


def build(data: Path, work: Path, out: Path) -> None:
    """Needs OpenCV from PyPI, which carries the files. Each one's opening comment names its maker and licence."""
    folder = Path(cv2.data.haarcascades)  # type: ignore[attr-defined]
    texts = {name: (folder / file).read_bytes() for name, file in SOURCES.items()}
    save_part(out, "cascades", {name: np.frombuffer(text, np.uint8) for name, text in texts.items()})
    notices = (
        f"cascades.npz holds OpenCV's {SOURCES[name]}, unchanged.\n"
        + text.decode().partition("<!--")[2].partition("-->")[0]
        for name, text in texts.items()
    )
    with replacing(out / "cascades.LICENSE.txt") as path:
        path.write_text("\n".join(notices), encoding="utf-8")
