"""Finds a bag's messages in the pages of a damaged SQLite file, after sqlite.org/fileformat2.html, section 1.6.

SQLite reaches rows only through the inner pages of a tree. Those are written late, so a cut can cost every row.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

_TABLE_LEAF = b"\x0d"
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}
"""By serial type. 8 and 9 stand for the values 0 and 1."""


class Row(NamedTuple):
    number: int
    topic_id: int
    received_ns: int
    page: int
    start: int
    """Of the message in that page, which holds it up to `end`. The number of an overflow page may follow."""
    end: int
    size: int


class Pages:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        page_bytes, announced = struct.unpack(">16xH10xI", file.read(32).ljust(32, b"\0"))
        self._page_bytes = 65536 if page_bytes == 1 else max(page_bytes, 512)
        self._count = -(-size // self._page_bytes)
        self.cut_off = size < max(announced, self._count, 1) * self._page_bytes

    def rows(self) -> list[Row]:
        """Those with the columns of the table of messages, in the order of their numbers."""
        found = {row.number: row for page in range(2, self._count + 1) for row in self._rows_in(page)}
        return sorted(found.values())

    def data(self, row: Row) -> bytes:
        """Shorter than it should be, if a page of it is lost."""
        page = self._page(row.page)
        data, link = bytearray(page[row.start : row.end]), page[row.end : row.end + 4]
        while len(data) < row.size and len(page := self._page(int.from_bytes(link, "big"))) > 4:
            data += page[4:]
            link = page[:4]
        return bytes(data[: row.size])

    def _page(self, number: int) -> bytes:
        with suppress(OSError):  # A bad sector, or page 0, which does not exist.
            self._file.seek((number - 1) * self._page_bytes)
            return self._file.read(self._page_bytes)
        return b""

    def _rows_in(self, number: int) -> Iterator[Row]:
        page = self._page(number)
        for index in range(int.from_bytes(page[3:5], "big") if page.startswith(_TABLE_LEAF) else 0):
            with suppress(IndexError, KeyError, ValueError, struct.error):
                yield self._row(number, page, *struct.unpack_from(">H", page, 8 + 2 * index))

    def _row(self, page_number: int, page: bytes, position: int) -> Row:
        (payload_bytes, number), payload_start = _varints(page, position, 2)
        (header_bytes, id_type, *integer_types, blob_type), position = _varints(page, payload_start, 5)
        if position != payload_start + header_bytes or id_type or blob_type < 12 or blob_type % 2:
            raise ValueError
        integers = []
        for serial_type in integer_types:
            start, position = position, position + _INTEGER_BYTES[serial_type]
            integers.append(int.from_bytes(page[start:position], "big", signed=True) + (serial_type == 9))
        size = (blob_type - 12) // 2
        if position - payload_start + size != payload_bytes or size > self._count * self._page_bytes:
            raise ValueError
        end = payload_start + self._bytes_in_leaf(payload_bytes)
        return Row(number, integers[0], integers[1], page_number, position, end, size)

    def _bytes_in_leaf(self, payload_bytes: int) -> int:
        most, least = self._page_bytes - 35, (self._page_bytes - 12) * 32 // 255 - 23
        filling = least + (payload_bytes - least) % (self._page_bytes - 4)
        return payload_bytes if payload_bytes <= most else filling if filling <= most else least


def _varints(page: bytes, position: int, count: int) -> tuple[list[int], int]:
    """And the position after them. None that matters here is as long as nine bytes."""
    values = []
    for _ in range(count):
        value, start = 0, position
        while page[position] & 0x80 and position < start + 8:
            value, position = value << 7 | page[position] & 0x7F, position + 1
        values.append(value << 7 | page[position])
        position += 1
    return values, position
