"""The whole model, step by step. A step whose product is in the work folder is not done again."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click

from face_tracker_ros.errors import InputError
from face_tracker_ros.training import cascades, shape, templates
from face_tracker_ros.training.examples.pack import write_pack
from face_tracker_ros.training.heads import HeadMesh
from face_tracker_ros.training.labels import teacher, teacher_fit
from face_tracker_ros.training.labels.own_labels import fit_labelled
from face_tracker_ros.training.labels.photo_fit import PhotoFit, load_fits
from face_tracker_ros.training.labels.relabel import TEACHER_TURNS_DEG, relabel
from face_tracker_ros.training.networks.export import export_closeups, export_patches
from face_tracker_ros.training.networks.tasks import CLOSE_UPS, PATCHES
from face_tracker_ros.training.networks.train import train
from face_tracker_ros.training.texture import build as texture

ROUND_SHARES = (0.2, 0.25, 0.55)
"""Of the training steps. Each round starts from the last one's weights, and from the labels that those gave."""
CLOSE_UP_SHARE = 0.2
"""Of the training's minutes, if those are given."""


@dataclass(frozen=True)
class Recipe:
    data: Path
    work: Path
    out: Path
    teacher_task: Path | None
    labelled: Sequence[Path]
    pts_origin: int
    steps: int
    batch: int
    seed: int
    minutes: float | None

    def build(self) -> None:
        mesh = HeadMesh(self.data)
        own = {
            file: fit for folder in self.labelled for file, fit in fit_labelled(mesh, folder, self.pts_origin).items()
        }
        self._claim_work(sorted(own))
        self._once("teacher.npz", self._label)
        self._once("fits.npz", lambda: teacher_fit.fit_photos(self.data, self.work))
        for name, part in (("shape", shape), ("cascades", cascades), ("texture", texture), ("templates", templates)):
            self._once(f"{name}.done", partial(part.build, self.data, self.work, self.out))
        for number in range(len(ROUND_SHARES)):
            self._once(f"round{number}.done", partial(self._round, number, own))
        self._once("closeups.done", self._closeups)

    def _claim_work(self, own_files: list[str]) -> None:
        """Finished steps are only worth keeping for the same inputs."""
        inputs = f"{self.data.resolve()}\n{self.out.resolve()}\n{self.steps} {self.batch} {self.seed} {own_files}\n"
        record = self.work / "inputs.txt"
        if record.exists() and record.read_text(encoding="utf-8") != inputs:
            raise InputError(f"{self.work} holds a build with other folders, labels or settings. Choose another --work")
        self.work.mkdir(parents=True, exist_ok=True)
        record.write_text(inputs, encoding="utf-8")

    def _once(self, product: str, step: Callable[[], None]) -> None:
        path = self.work / product
        if not path.exists():
            click.echo(f"Step: {path.stem}")
            step()
            path.touch()

    def _label(self) -> None:
        if self.teacher_task is None:
            raise InputError("The photographs are not labelled yet. Give MediaPipe's face_landmarker.task as --teacher")
        teacher.label(self.data, self.work, self.teacher_task)

    def _round(self, number: int, own: Mapping[str, PhotoFit]) -> None:
        pack, share = self.work / "pack", ROUND_SHARES[number]
        self._once(f"pack{number}.done", lambda: self._pack(number, own, pack))
        checkpoint = self.work / f"round{number}.pt"
        train(
            PATCHES, pack, checkpoint, max(1, round(share * self.steps)),
            start=self.work / f"round{number - 1}.pt" if number else None,
            model=self.out, seed=self.seed + number, batch=self.batch,
            minutes=self.minutes and share * (1 - CLOSE_UP_SHARE) * self.minutes,
        )  # fmt: skip
        export_patches(checkpoint, pack, self.out)
        # Those of an earlier model in this folder must not steer the relabelling.
        (self.out / "closeups.npz").unlink(missing_ok=True)

    def _closeups(self) -> None:
        """In small batches: a CPU trains these in an hour, on the last round's labels."""
        pack, checkpoint = self.work / "pack", self.work / "closeups.pt"
        train(
            CLOSE_UPS, pack, checkpoint, max(1, self.steps // 2),
            model=self.out, seed=self.seed + len(ROUND_SHARES), batch=max(16, self.batch // 6 * 2),
            minutes=self.minutes and CLOSE_UP_SHARE * self.minutes,
        )  # fmt: skip
        export_closeups(checkpoint, pack, self.out)

    def _pack(self, number: int, own: Mapping[str, PhotoFit], pack: Path) -> None:
        taught = load_fits(self.work / "fits.npz")
        if number:
            fits = relabel(self.data, taught, self.out)
        else:
            fits = {file: fit for file, fit in taught.items() if fit.turn_deg < TEACHER_TURNS_DEG[1]}
        fits |= own
        write_pack(self.data, fits, pack)
        write_pack(self.data, fits, self.work / "validation", validation=True)
