"""MCAP files, after the specification at mcap.dev/spec."""

import heapq
import io
import re
import struct
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import count, pairwise
from typing import BinaryIO, NamedTuple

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

MAGIC = MAGICS[".mcap"]
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _CHUNK_INDEX, _STATISTICS = 2, 3, 4, 5, 6, 8, 11
_FOOTER_BYTES = 37
_NAMES_BYTES = 4096
_RESERVED = range(0x20, 0x80)


class _Span(NamedTuple):
    """A chunk, and whatever lies between it and the next."""

    first_ns: int
    start: int
    end: int
    channels: set[int]


class McapFile(RecordFile):
    """With a sound summary, only the chunks that are needed are read. Without one, all is read as it lies."""

    signature = re.compile(rb"(?=[\x03-\x06].{4}\0{4})", re.DOTALL)

    def __init__(self, name: str, file: BinaryIO) -> None:
        super().__init__(name, file)
        self._schemas: dict[int, str] = {0: ""}
        self._channels: dict[int, Topic] = {}
        self._spans: list[_Span] = []
        try:
            self.counts = self._read_summary()
        except MALFORMED:
            self.counts = self._scanned_counts(len(MAGIC))

    def messages(self, topics: Collection[Topic]) -> Iterator[Message | Gap]:
        if self._spans:
            yield from self._in_order(topics)
            return
        yield from self._messages_between(len(MAGIC), self._size, topics)
        self._file.seek(max(self._size - len(MAGIC), 0))
        if self._file.read() != MAGIC:
            yield self._cut_off

    def _in_order(self, topics: Collection[Topic]) -> Iterator[Message | Gap]:
        """Chunks may overlap in time. A message waits until no chunk that is still unread can hold an earlier one."""
        unwanted = {number for number, topic in self._channels.items() if topic not in topics}
        waiting: list[tuple[int, int, Message | Gap]] = []
        order = count()
        for span in self._spans:
            if span.channels and span.channels <= unwanted:
                continue
            while waiting and waiting[0][0] < span.first_ns:
                yield heapq.heappop(waiting)[2]
            time_ns = span.first_ns
            for item in self._messages_between(span.start, span.end, topics):
                time_ns = item.received_ns if isinstance(item, Message) else time_ns
                heapq.heappush(waiting, (time_ns, next(order), item))
        while waiting:
            yield heapq.heappop(waiting)[2]

    def _read_summary(self) -> Counter[Topic]:
        footer_start = self._file.seek(self._size - _FOOTER_BYTES)
        opcode, _, start, _, crc, magic = unpack("BQQQI8s", self._file)
        if (opcode, magic) != (_FOOTER, MAGIC) or not max(footer_start - MAX_RECORD_BYTES, 0) < start < footer_start:
            raise ValueError
        self._file.seek(start)
        summary = io.BytesIO(self._file.read(self._size - start - len(MAGIC) - 4))
        if crc and crc != zlib.crc32(summary.getvalue()):
            raise ValueError
        chunks, counts, announced = [], Counter[Topic](), None
        position = 0
        while position < footer_start - start:
            summary.seek(position)
            _, end = self._parse(summary)
            summary.seek(position)
            opcode, _ = unpack("BQ", summary)
            if opcode == _CHUNK_INDEX:
                first_ns, _, chunk_start, _ = unpack("4Q", summary)
                chunks.append((chunk_start, first_ns, set(_by_channel(summary))))
            elif opcode == _STATISTICS:
                messages, _, _, _, _, chunk_count, _, _ = unpack("QH4I2Q", summary)
                announced = messages, chunk_count
                for number, value in _by_channel(summary).items():
                    counts[self._channels[number]] += value
            position = end
        chunks.sort()
        bounds = [len(MAGIC), *(chunk[0] for chunk in chunks[1:]), start]
        if announced != (counts.total(), len(chunks)) or any(chunk[0] < len(MAGIC) for chunk in chunks):
            raise ValueError
        spans = zip(chunks, pairwise(bounds), strict=False)
        self._spans = sorted(_Span(first_ns, *ends, channels) for (_, first_ns, channels), ends in spans)
        return +counts

    def _parse(self, data: BinaryIO) -> Record:
        opcode, length = unpack("BQ", data)
        end = data.tell() + length
        if not opcode or opcode in _RESERVED or not 0 < length <= MAX_RECORD_BYTES:
            raise ValueError
        if opcode == _MESSAGE and length >= 22:
            channel, _, received_ns, _ = unpack("HIQQ", data)
            return MessageAt(self._channels[channel], received_ns, data.tell()), end
        if opcode == _CHUNK:
            first_ns, last_ns, size, crc = unpack("3QI", data)
            compression, (stored,) = _text(data), unpack("Q", data)
            if compression not in ("", "lz4", "zstd") or data.tell() + stored != end or size > MAX_RECORD_BYTES:
                raise ValueError
            return ChunkAt(compression, data.tell(), size, crc, range(first_ns, last_ns + 1 if last_ns else 2**64)), end
        if opcode in (_SCHEMA, _CHANNEL):
            self._describe(opcode, io.BytesIO(data.read(min(length, _NAMES_BYTES))))
        elif opcode == _MESSAGE:
            raise ValueError
        return None, end + (len(MAGIC) if opcode == _FOOTER else 0)

    def _describe(self, opcode: int, record: BinaryIO) -> None:
        """A description may be repeated. The first that is sound counts."""
        if opcode == _SCHEMA:
            (number,), name = unpack("H", record), _text(record)
            if not name:
                raise ValueError
            self._schemas.setdefault(number, name)
        else:
            (number, schema), name, encoding = unpack("HH", record), _text(record), _text(record)
            if not (name and encoding):
                raise ValueError
            self._channels.setdefault(number, Topic.of(name, self._schemas[schema], encoding))


def _text(data: BinaryIO) -> str:
    text = read_sized(data, _NAMES_BYTES).decode()
    if not text.isprintable():
        raise ValueError
    return text


def _by_channel(data: BinaryIO) -> dict[int, int]:
    return dict(struct.iter_unpack("<HQ", read_sized(data)))
