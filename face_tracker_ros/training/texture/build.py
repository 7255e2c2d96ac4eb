"""Writes the model's parts `texture` and `driver`."""

from pathlib import Path

from face_tracker_ros.model.archive import save_part
from face_tracker_ros.training.heads import HeadMesh
from face_tracker_ros.training.labels.photo_fit import load_fits
from face_tracker_ros.training.texture.bust import make_bust
from face_tracker_ros.training.texture.driver import driver_part
from face_tracker_ros.training.texture.mean import texture_part


def build(data: Path, work: Path, out: Path) -> None:
    mesh, fits = HeadMesh(data), load_fits(work / "fits.npz")
    bust = make_bust(mesh)
    save_part(out, "texture", texture_part(data, fits, mesh, bust))
    save_part(out, "driver", driver_part(data, fits, mesh, bust))
