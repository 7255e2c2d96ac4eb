"""The whole model, step by step. A step whose product is in the work folder is not done again."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import click
import torch

from face_tracker_ros.errors import InputError
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.model.closeups import PX_PER_M, SIZE_PX, load_closeups
from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.training import blends, cascades, shape, templates
from face_tracker_ros.training.examples import pack
from face_tracker_ros.training.examples.eyes.source import EyeSource
from face_tracker_ros.training.examples.head_source import HeadSource
from face_tracker_ros.training.examples.pool import Pool
from face_tracker_ros.training.heads import load_mesh
from face_tracker_ros.training.labels import teacher, teacher_fit
from face_tracker_ros.training.labels.own_labels import fit_labelled
from face_tracker_ros.training.labels.photo_fit import PhotoFit, load_fits
from face_tracker_ros.training.labels.relabel import TEACHER_TURNS_DEG, relabel
from face_tracker_ros.training.networks.tasks import AdaptationTask, EyeTask, HeadTask, Task
from face_tracker_ros.training.networks.train import Schedule, best_device, train
from face_tracker_ros.training.texture import build as texture

ROUND_SHARES, EYE_ROUND_SHARES = (0.2, 0.25, 0.55), (0.5, 0.5)
"""Of the training steps. Each round starts from the last one's weights, and from the labels that those gave."""
EYE_SHARE = 0.2
"""Of the training's minutes, if those are given."""
RATES = {"anew": 2e-3, "onwards": 6e-4, "adapting": 1e-4, "eyes": 3e-3}


@dataclass(frozen=True)
class Recipe:
    data: Path | None
    """Without the training sets, a model is only adapted to the `labelled` images."""
    start: Path | None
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
        mesh = load_mesh(self.data, self.start)
        own = {
            file: fit for folder in self.labelled for file, fit in fit_labelled(mesh, folder, self.pts_origin).items()
        }
        self._claim_work()
        if self.data and (self.teacher_task or not self.start):
            self._once("teacher.npz", self._label)
            self._once("fits.npz", partial(teacher_fit.fit_photos, self.data, self.work))
        if self.start:
            self._once("copy.done", partial(self._copy, self.start))
        elif self.data:
            for name, part in (
                ("shape", shape),
                ("cascades", cascades),
                ("texture", texture),
                ("templates", templates),
            ):
                self._once(f"{name}.done", partial(part.build, self.data, self.work, self.out))
        for number, share in enumerate((1.0,) if self.start else ROUND_SHARES):
            self._once(f"pack{number}.done", partial(self._pack, own, bool(self.start or number)))
            self._once(f"round{number}.done", partial(self._heads, number, share))
        if self.data:
            for number, share in enumerate(EYE_ROUND_SHARES):
                self._once(f"eyes{number}.done", partial(self._eyes, number, share))
            if (self.work / "teacher.npz").exists():
                self._once("blends.done", partial(blends.build, self.data, self.work, self.out))

    def _claim_work(self) -> None:
        """Finished steps are only worth keeping for the same options, labels and starting model."""
        inputs = {
            name: str(value.resolve() if isinstance(value, Path) else value) for name, value in asdict(self).items()
        }
        del inputs["work"]
        for name, folders in (("labelled", self.labelled), ("start", [self.start] if self.start else [])):
            digest = hashlib.sha256()
            for path in sorted(path for folder in folders for path in folder.resolve().iterdir() if path.is_file()):
                digest.update(bytes(path) + path.read_bytes())
            inputs[name] = digest.hexdigest()
        lines, record = [f"{name} {value!r}" for name, value in inputs.items()], self.work / "inputs.txt"
        if record.exists():
            before = record.read_text(encoding="utf-8").splitlines()
            changed = [
                _OPTIONS.get(name, f"--{name}") for name, line in zip(inputs, lines, strict=True) if line not in before
            ]
            if changed:
                raise InputError(f"{self.work} holds a build with another {', '.join(changed)}. Choose another --work")
        self.work.mkdir(parents=True, exist_ok=True)
        record.write_text("\n".join(lines), encoding="utf-8")

    def _once(self, product: str, step: Callable[[], None]) -> None:
        path = self.work / product
        if not path.exists():
            click.echo(f"Step: {path.stem}")
            step()
            path.touch()

    def _label(self) -> None:
        if self.data is None or self.teacher_task is None:
            raise InputError("The photographs are not labelled yet. Give MediaPipe's face_landmarker.task as --teacher")
        teacher.label(self.data, self.work, self.teacher_task)

    def _copy(self, start: Path) -> None:
        """An older model gets from the shipped one the parts that it lacks, and a lips' network for today's crop."""
        self.out.mkdir(parents=True, exist_ok=True)
        for path in SHIPPED.iterdir():
            shutil.copyfile(start / path.name if (start / path.name).exists() else path, self.out / path.name)
        if (lips := load_closeups(start)) and (lips.size_px, lips.px_per_m) != (SIZE_PX, PX_PER_M):
            shutil.copyfile(SHIPPED / "closeups.npz", self.out / "closeups.npz")

    def _pack(self, own: dict[str, PhotoFit], by_model: bool) -> None:
        fits = load_fits(self.work / "fits.npz") if (self.work / "fits.npz").exists() else {}
        if self.data and by_model:
            fits = relabel(self.data, fits, self.out)
        else:
            fits = {file: fit for file, fit in fits.items() if fit.turn_deg < TEACHER_TURNS_DEG[1]}
        pack.write_pack(self.data, fits | own, self.work / "pack", pack.HEAD)
        pack.write_pack(self.data, fits | own, self.work / "validation", pack.HEAD, validation=True)
        if self.data:
            pack.write_pack(self.data, fits, self.work / "eye_pack", pack.EYES)

    def _heads(self, number: int, share: float) -> None:
        model, seed = ShapeModel.load(self.out), self.seed + number
        source = HeadSource(pack.Pack(self.work / "pack", self.out), model)
        rate = RATES["anew" if not self.start else "onwards" if self.data else "adapting"]
        minutes = self.minutes and share * (1 - EYE_SHARE * bool(self.data)) * self.minutes
        with closing(Pool(source, seed, self.batch, best_device())) as pool:
            torch.manual_seed(seed)
            task = (HeadTask if self.data else AdaptationTask)(pool, model)
            schedule = Schedule(max(1, round(share * self.steps)), self.batch, rate, minutes)
            self._train(task, pool, f"round{number}.pt", schedule, bool(self.start or number))

    def _eyes(self, number: int, share: float) -> None:
        model, seed = ShapeModel.load(self.out), self.seed + number
        source = EyeSource(pack.Pack(self.work / "eye_pack", self.out), model)
        rate, minutes = RATES["onwards" if self.start else "eyes"], self.minutes and share * EYE_SHARE * self.minutes
        with closing(Pool(source, seed, 8 * self.batch, best_device())) as pool:
            torch.manual_seed(seed)
            schedule = Schedule(max(1, round(share * self.steps)), 2 * self.batch, rate, minutes)
            self._train(
                EyeTask(pool, self_taught=number > 0), pool, f"eyes{number}.pt", schedule, bool(self.start or number)
            )

    def _train(self, task: Task, pool: Pool, checkpoint: str, schedule: Schedule, onwards: bool) -> None:
        if onwards:
            task.restore(self.out)
        train(task, pool, self.work / checkpoint, schedule)
        task.export(self.out)


_OPTIONS = {"data": "DATA", "start": "--from", "teacher_task": "--teacher", "pts_origin": "--pts-origin"}
