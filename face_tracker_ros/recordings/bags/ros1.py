"""ROS 1 bags, of format 2.0."""

import io
import re
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from typing import BinaryIO

from face_tracker_ros.recordings.bags.files import MAGICS
from face_tracker_ros.recordings.bags.records import (
    MALFORMED,
    MAX_RECORD_BYTES,
    ChunkAt,
    MessageAt,
    Record,
    RecordFile,
    read_sized,
    unpack,
)
from face_tracker_ros.recordings.bags.storage import Message, Topic
from face_tracker_ros.recordings.source import Gap

MAGIC = MAGICS[".bag"]
_MESSAGE, _CHUNK, _CONNECTION = b"\x02", b"\x05", b"\x07"
_COMPRESSIONS = {b"none": "", b"bz2": "bz2", b"lz4": "lz4"}


class Ros1File(RecordFile):
    signature = re.compile(rb"(?=..\0\0.\0\0\0(op|conn|time|topic|compression|size)=)", re.DOTALL)

    def __init__(self, name: str, file: BinaryIO) -> None:
        super().__init__(name, file)
        self._connections: dict[int, Topic] = {}
        try:
            self.counts, self._indexed = self._read_index(), True
        except MALFORMED:
            self.counts, self._indexed = self._scanned_counts(len(MAGIC)), False

    def messages(self, topics: Collection[Topic]) -> Iterator[Message | Gap]:
        sound = True
        for item in self._messages_between(len(MAGIC), self._size, topics):
            sound &= item is not self._damaged
            yield item
        if sound and not self._indexed:
            yield self._cut_off

    def _read_index(self) -> Counter[Topic]:
        """It is written last: every connection, then for each chunk the number of its messages on each."""
        self._file.seek(len(MAGIC))
        header = _fields(self._file)
        if not 0 < _number(header[b"index_pos"]) <= self._size:
            raise ValueError
        self._file.seek(_number(header[b"index_pos"]))
        for _ in range(_number(header[b"conn_count"])):
            self._file.seek(self._parse(self._file)[1])
        counts = Counter[Topic]()
        for _ in range(_number(header[b"chunk_count"])):
            _fields(self._file)
            for number, value in struct.iter_unpack("<II", read_sized(self._file)):
                counts[self._connections[number]] += value
        if self._file.tell() != self._size:
            raise ValueError
        return +counts

    def _parse(self, data: BinaryIO) -> Record:
        fields = _fields(data)
        operation, length_start = fields[b"op"], data.tell()
        (length,) = unpack("I", data)
        start, end = data.tell(), data.tell() + length
        if length > MAX_RECORD_BYTES or not b"\x02" <= operation <= b"\x07":
            raise ValueError
        if operation == _MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", fields[b"time"])
            return MessageAt(self._connections[_number(fields[b"conn"])], seconds * 10**9 + nanoseconds, start), end
        if operation == _CHUNK and length:  # One that was never closed has no length, and its records follow it.
            size = min(_number(fields[b"size"]), MAX_RECORD_BYTES)
            return ChunkAt(_COMPRESSIONS[fields[b"compression"]], start, size), end
        if operation == _CONNECTION:
            data.seek(length_start)
            topic = Topic.of(fields[b"topic"].decode(), _fields(data)[b"type"].decode(), "ros1")
            self._connections.setdefault(_number(fields[b"conn"]), topic)
        return None, end


def _fields(data: BinaryIO) -> dict[bytes, bytes]:
    block = read_sized(data)
    rest, fields = io.BytesIO(block), {}
    while rest.tell() < len(block):
        name, value = read_sized(rest).split(b"=", 1)
        fields[name] = value
    return fields


def _number(value: bytes) -> int:
    return int.from_bytes(value, "little")
