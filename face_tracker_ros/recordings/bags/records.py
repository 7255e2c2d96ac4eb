"""What MCAP files and ROS 1 bags share: records that each give their length, and chunks that hold more of them.

The libraries for these formats refuse a file that has no index, and skip the rest of a chunk after a damaged record
without a word. Here damage is reported, and the reading goes on at the next record that can be recognised.
"""

import bz2
import io
import re
import struct
import zlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

import lz4.frame
import zstandard

from face_tracker_ros.images import MAX_IMAGE_BYTES
from face_tracker_ros.recordings.bags.storage import Message, Topic, gaps_in
from face_tracker_ros.recordings.source import Gap

MAX_RECORD_BYTES = 2 * MAX_IMAGE_BYTES
MALFORMED = (ValueError, KeyError, struct.error, OSError)
_SEARCH_BYTES, _SEARCH_OVERLAP = 1 << 16, 32


class MessageAt(NamedTuple):
    topic: Topic
    received_ns: int
    start: int


class ChunkAt(NamedTuple):
    compression: str
    start: int
    size: int
    """Once it is decompressed."""
    crc: int = 0
    times_ns: range = range(2**64)


Record = tuple[MessageAt | ChunkAt | None, int]
"""What a record holds, and where it ends."""


class RecordFile(ABC):
    signature: re.Pattern[bytes]
    """Matches where a record that matters may begin."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        self._file, self._size = file, file.seek(0, io.SEEK_END)
        self._damaged, self._cut_off = gaps_in(name)

    @abstractmethod
    def _parse(self, data: BinaryIO) -> Record:
        """The record at the current position, or one of MALFORMED. Descriptions of topics are taken note of."""

    def _scanned_counts(self, start: int) -> Counter[Topic]:
        items = self._walk(self._file, start, self._size, ())
        return Counter(item.topic for item in items if isinstance(item, Message))

    def _messages_between(self, start: int, end: int, topics: Collection[Topic]) -> Iterator[Message | Gap]:
        items = self._walk(self._file, start, end, topics)
        return (item for item in items if isinstance(item, Gap) or item.topic in topics)

    def _walk(self, data: BinaryIO, position: int, end: int, topics: Collection[Topic]) -> Iterator[Message | Gap]:
        """Messages on other `topics` come without their data."""
        while position < end:
            try:
                data.seek(position)
                record, record_end = self._parse(data)
                is_chunk = isinstance(record, ChunkAt)
                if (record_end > end and not is_chunk) or (is_chunk and data is not self._file):
                    raise ValueError
                body = b""
                if record and (isinstance(record, ChunkAt) or record.topic in topics):
                    data.seek(record.start)
                    body = data.read(min(record_end, end) - record.start)
            except MALFORMED:
                position = self._next_record(data, position + 1, end)
                yield self._damaged
                continue
            if isinstance(record, ChunkAt):
                yield from self._chunk(record, body, record_end <= end, topics)
            elif record:
                yield Message(record.topic, record.received_ns, body)
            position = record_end

    def _chunk(self, chunk: ChunkAt, body: bytes, whole: bool, topics: Collection[Topic]) -> Iterator[Message | Gap]:
        try:
            content = _decompressed(body, chunk.compression, chunk.size)
        except (OSError, RuntimeError, zstandard.ZstdError):
            content = b""
        sound = len(content) == chunk.size and (not chunk.crc or chunk.crc == zlib.crc32(content))
        if whole and not sound:
            yield self._damaged
            if chunk.compression:  # There the damage spreads, and to places that cannot be told.
                return
        for item in self._walk(io.BytesIO(content), 0, len(content), topics):
            if isinstance(item, Gap):
                yield item if whole else self._cut_off
            else:
                yield item if item.received_ns in chunk.times_ns else self._damaged
        if not whole:
            yield self._cut_off

    def _next_record(self, data: BinaryIO, position: int, end: int) -> int:
        """Pixels can look like one record by chance, but hardly like two in a row."""
        for block_start in range(position, end, _SEARCH_BYTES):
            block = b""
            with suppress(OSError):  # A bad sector.
                data.seek(block_start)
                block = data.read(min(_SEARCH_BYTES + _SEARCH_OVERLAP, end - block_start))
            for match in self.signature.finditer(block):
                with suppress(*MALFORMED):
                    data.seek(block_start + match.start())
                    record, record_end = self._parse(data)
                    if not isinstance(record, ChunkAt) and record_end != end:
                        data.seek(record_end)
                        self._parse(data)
                    return block_start + match.start()
        return end


def unpack(layout: str, data: BinaryIO) -> tuple:
    return struct.unpack(f"<{layout}", data.read(struct.calcsize(f"<{layout}")))


def read_sized(data: BinaryIO, most: int = 16 << 20) -> bytes:
    """Bytes that follow their own number."""
    (size,) = unpack("I", data)
    if size > most or len(content := data.read(size)) < size:
        raise ValueError
    return content


def _decompressed(body: bytes, compression: str, size: int) -> bytes:
    """As much as there is of a chunk that is cut off, and never much more than `size`."""
    if compression == "zstd":
        return zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True).read(size + 1)
    if compression == "lz4":
        return lz4.frame.LZ4FrameDecompressor().decompress(body, size + 1)
    return bz2.BZ2Decompressor().decompress(body, size + 1) if compression == "bz2" else body
