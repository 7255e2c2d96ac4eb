"""Short texts that change whenever a recording, the settings or the model do."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path

from face_tracker_ros import Config, InputError, __version__
from face_tracker_ros.files import expanded, read_settings, resolved
from face_tracker_ros.fleet.discovery import Input
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.recordings.options import Options

NAME_PATTERN = re.compile(r"[A-Za-z0-9][\w-]*-[0-9a-f]{12}")


def digest(*things: object) -> str:
    return hashlib.sha256(ascii(things).encode()).hexdigest()


def name_of(path: Path, camera: str = "") -> str:
    """The name of a recording's files: plain letters for people, then a digest that keeps namesakes apart."""
    words = re.findall(r"[A-Za-z0-9]+", f"{path.parent.name[-24:]} {path.stem[:48]} {camera[:48]}") or ["recording"]
    return f"{'_'.join(words)}-{digest(str(path), camera)[:12]}"


def input_fingerprint(item: Input) -> str:
    """By the files' sizes and times. To read a fleet's bytes would take about as long as to track them."""
    return digest(__version__, [(file.name, _size_and_time(file)) for file in item.files])


def _size_and_time(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Settings:
    """All that decides a result but the recording, in a form that means the same in any working folder."""

    options: Options
    config: Config

    @classmethod
    def of(cls, options: Options) -> "Settings":
        config = options.tracker_config()
        model = config.model and str(resolved(expanded(config.model)))
        camera = options.camera and resolved(expanded(options.camera))
        return cls(replace(options, camera=camera, config=None, settings=()), replace(config, model=model))

    def fingerprint(self) -> str:
        """By the contents of the calibration and the model. A model may borrow parts from the shipped one."""
        options = self.options
        try:
            calibration = options.camera and read_settings(options.camera)
        except InputError as error:
            raise InputError(f"Cannot use the calibration file {options.camera}: {error}") from error
        folders = [SHIPPED, Path(self.config.model)] if self.config.model else [SHIPPED]
        parts = {file.name: file for folder in folders for file in folder.glob("*.npz")}
        model = [hashlib.sha256(parts[name].read_bytes()).hexdigest() for name in sorted(parts)]
        return digest(__version__, replace(self.config, model=""), model, calibration, options.stills, options.fps)
