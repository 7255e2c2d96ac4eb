"""A bag as one run of messages, whatever files it is stored in."""

import shutil
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import zstandard

from face_tracker_ros.errors import InputError
from face_tracker_ros.recordings.bags.files import COMPRESSED, bag_files, storage_of
from face_tracker_ros.recordings.bags.mcap import McapFile
from face_tracker_ros.recordings.bags.ros1 import Ros1File
from face_tracker_ros.recordings.bags.sqlite import SqliteFile
from face_tracker_ros.recordings.bags.storage import Message, Storage, Topic
from face_tracker_ros.recordings.source import Gap


class Bag:
    def __init__(self, path: Path) -> None:
        self.path, self.files = path, bag_files(path)
        with ExitStack() as stack:
            self._storages = [_open(file, stack) if file.exists() else None for file in self.files]
            self.close = stack.pop_all().close
        self.counts = sum((storage.counts for storage in self._storages if storage), Counter[Topic]())

    def messages(self, topics: Collection[Topic]) -> Iterator[Message | Gap]:
        for file, storage in zip(self.files, self._storages, strict=True):
            yield from storage.messages(topics) if storage else [Gap(f"{file.name} is missing")]


def _open(path: Path, stack: ExitStack) -> Storage:
    with ExitStack() as naming:
        readable = path
        if path.suffix == COMPRESSED:  # The copy loses its name as soon as it is open, so it cannot be left behind.
            readable = Path(naming.enter_context(NamedTemporaryFile()).name)
            _decompress(path, readable)
        file, kind = stack.enter_context(readable.open("rb")), storage_of(path)
        if kind != ".db3":
            return (McapFile if kind == ".mcap" else Ros1File)(path.name, file)
        database = SqliteFile(path.name, file)
        stack.callback(database.close)
        return database


def _decompress(path: Path, copy: Path) -> None:
    """Up to any damage. The storage then finds itself cut off."""
    try:
        with path.open("rb") as packed, copy.open("wb") as unpacked, suppress(zstandard.ZstdError):
            reader: Any = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
            shutil.copyfileobj(reader, unpacked)
    except OSError as error:
        raise InputError(f"Cannot decompress {path} into {copy.parent}: {error.strerror}") from error
