"""Output files that lose nothing: neither an earlier file of that name, nor a recording that cannot be made again."""

import io
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from face_tracker_ros.errors import InputError, log
from face_tracker_ros.files import replacing, resolved

_MOST_LINKS = 40
_SYNC_S = 1.0


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work, an output that cannot be written or that would destroy another file of the run."""
    taken = {resolved(path) for path in inputs if path}
    for path in filter(None, outputs):
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}")
        if resolved(path) in taken:
            raise InputError(f"Will not write {path}: this run already uses that file")
        if path.exists() and not is_stream(path) and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
            raise InputError(f"Will not write {path}: it is read-only")
        taken.add(resolved(path))


def is_stream(path: Path) -> bool:
    """A device, a pipe, or something that is open already, such as /dev/stdout. It is added to, and never replaced."""
    return _descriptor(path) is not None or path.is_char_device() or path.is_fifo()


def open_output(path: Path, live: bool) -> AbstractContextManager[BinaryIO]:
    """An unbuffered file. Only that of a source which can be read again is seekable."""
    if is_stream(path):
        descriptor = _descriptor(path)
        return _Stream(path if descriptor is None else os.dup(descriptor), "w")
    return _as_it_comes(path) if live else _once_complete(path)


@contextmanager
def _once_complete(path: Path) -> Iterator[BinaryIO]:
    """Where the file system allows, the draft has no name, so that not even a killed process leaves faces behind."""
    try:
        nameless = os.open(resolved(path).parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    except (OSError, AttributeError):
        with replacing(path) as draft, _File(draft, "w") as file:
            yield file
        return
    with _File(nameless, "w") as file:
        yield file
        with replacing(path) as draft:
            draft.unlink()
            os.link(f"/proc/self/fd/{nameless}", draft, src_dir_fd=nameless)  # Only with a dir_fd is the link followed.


def _as_it_comes(path: Path) -> BinaryIO:
    """An earlier file moves aside, to the first free name of NAME.1.csv, NAME.2.csv and so on."""
    target = resolved(path)
    if not target.exists():
        return _Recording(target, "x")
    names = (target.with_name(f"{target.stem}.{number}{target.suffix}") for number in count(1))
    earlier = target.rename(next(name for name in names if not os.path.lexists(name)))
    log.warning("The earlier %s is now %s", path, earlier.name)
    file = _Recording(target, "x")
    shutil.copymode(earlier, target)
    return file


def _descriptor(path: Path) -> int | None:
    """The number of this process's open file that a path such as /dev/stdout stands for."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and resolved(path.parent) == resolved(Path("/dev/fd")):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


class _File(io.FileIO):
    """Writes all that it is given, where a plain unbuffered file may write only a part."""

    def write(self, data: Any, /) -> int:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self.fileno(), rest) :]
        return len(data)


class _Stream(_File):
    def seekable(self) -> bool:
        return False


class _Recording(_Stream):
    """It reaches the disk every second, against a loss of power. A full disk leaves no part of a write behind."""

    _whole_bytes = 0
    _synced_s = 0.0

    def write(self, data: Any, /) -> int:
        try:
            self._whole_bytes += super().write(data)
        except OSError:
            os.ftruncate(self.fileno(), os.lseek(self.fileno(), self._whole_bytes, os.SEEK_SET))
            raise
        if time.monotonic() - self._synced_s > _SYNC_S:
            os.fsync(self.fileno())
            self._synced_s = time.monotonic()
        return len(data)
