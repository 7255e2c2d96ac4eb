"""The folder of results. `faces/` and `events/` hold only whole tables, of this run's recordings and settings."""

import fcntl
import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from uuid import uuid4

from face_tracker_ros.errors import InputError
from face_tracker_ros.files import replacing, resolved
from face_tracker_ros.fleet.fingerprints import NAME_PATTERN
from face_tracker_ros.fleet.rows import Row

SUMMARY, PAGE = "summary.csv", "report.html"
_TABLES = ("faces", "events")
_SET_ASIDE, _OWN = "set_aside", ".batch"


def table_path(folder: Path, table: str, name: str) -> Path:
    return folder / table / f"{name}.parquet"


@contextmanager
def open_results(folder: Path) -> Iterator["Results"]:
    """For one run at a time."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"Cannot write into {folder}: it is no folder")
    for name in (SUMMARY, PAGE, _SET_ASIDE, *_TABLES):
        if (folder / name).exists() and not (folder / _OWN).is_dir():
            raise InputError(f"Will not write into {folder}: its {name} is not from face-tracker batch")
    results = Results(resolved(folder))
    own = results.folder / _OWN
    own.mkdir(parents=True, exist_ok=True)
    with (own / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another run is writing into {folder}") from None
        shutil.rmtree(results.drafts.parent, ignore_errors=True)
        for table in _TABLES:
            (results.drafts / table).mkdir(parents=True)
            (results.folder / table).mkdir(exist_ok=True)
        try:
            yield results
        finally:
            shutil.rmtree(results.drafts.parent, ignore_errors=True)


class Results:
    """A note records finished work, under the fingerprint of all that it came from."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._aside = folder, folder / _SET_ASIDE
        self.drafts = folder / _OWN / "drafts" / uuid4().hex
        """The workers of this run write here, and those of a run that was killed cannot."""

    def recall(self, kind: str, name: str, fingerprint: str) -> Any:
        """None unless there is such a note."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            return json.loads(self._note(kind, name).read_bytes())[fingerprint]

    def remember(self, kind: str, name: str, fingerprint: str, content: Any) -> None:
        self._note(kind, name).parent.mkdir(exist_ok=True)
        with replacing(self._note(kind, name)) as draft:
            draft.write_text(json.dumps({fingerprint: content}))

    def finished(self, name: str, fingerprint: str) -> Row | None:
        """The row of a recording whose tables are there and up to date. Any that were set aside come back."""
        note = self.recall("rows", name, fingerprint)
        with suppress(OSError, KeyError, TypeError):
            row = Row(**note["row"])
            for table in _TABLES:
                path = table_path(self.folder, table, name)
                if not path.exists():
                    table_path(self._aside, table, name).rename(path)
                if path.stat().st_size != note["bytes"][table]:
                    return None
            return row
        return None

    def commit(self, row: Row, fingerprint: str) -> None:
        """Put a recording's drafts in place. The note is gone meanwhile, so a kill costs only this recording."""
        name, sizes = row.recording, {}
        self._note("rows", name).unlink(missing_ok=True)
        for table in _TABLES:
            path = table_path(self.drafts, table, name).replace(table_path(self.folder, table, name))
            sizes[table] = path.stat().st_size
            table_path(self._aside, table, name).unlink(missing_ok=True)
        self.remember("rows", name, fingerprint, {"row": asdict(row), "bytes": sizes})

    def keep_only(self, names: Collection[str]) -> set[str]:
        """Set the tables of all other recordings aside. Returns their names."""
        moved = set()
        for table in _TABLES:
            for path in list((self.folder / table).glob("*.parquet")):
                if path.stem not in names and NAME_PATTERN.fullmatch(path.stem):
                    (self._aside / table).mkdir(parents=True, exist_ok=True)
                    path.replace(table_path(self._aside, table, path.stem))
                    moved.add(path.stem)
        return moved

    def tidy(self) -> None:
        for folder in (*(self._aside / table for table in _TABLES), self._aside):
            with suppress(OSError):  # Unless it is empty.
                folder.rmdir()

    def _note(self, kind: str, name: str) -> Path:
        return self.folder / _OWN / kind / f"{name}.json"
