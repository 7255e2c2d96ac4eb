"""The sqlite3 storage of ROS 2 bags."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from face_tracker_ros.recordings.bags.sqlite_pages import Pages, Row
from face_tracker_ros.recordings.bags.storage import Message, Topic, gaps_in
from face_tracker_ros.recordings.source import Gap

_MALFORMED = (sqlite3.Error, ValueError, TypeError, KeyError)


class SqliteFile:
    """SQLite reads the file while its table of messages is sound. Otherwise the rows are taken from its pages."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        self._damaged, self._cut_off = gaps_in(name)
        self._pages = Pages(file)
        path = Path(file.name).absolute()
        # After a loss of power the newest messages may be in the write-ahead log, which `immutable` would ignore.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        self._database = sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)
        self._topics: dict[int, Topic] = {}
        self._salvaged: list[Row] | None = None
        try:
            self._database.execute("PRAGMA writable_schema = ON")  # Or SQLite refuses a file that is cut off.
            for number, *described in self._database.execute("SELECT id, name, type, serialization_format FROM topics"):
                self._topics[number] = Topic.of(*described)
            self.counts = self._counted()
        except _MALFORMED:
            self._salvaged = [row for row in self._pages.rows() if row.topic_id in self._topics] if self._topics else []
            self.counts = Counter(self._topics[row.topic_id] for row in self._salvaged)

    def close(self) -> None:
        self._database.close()

    def messages(self, topics: Collection[Topic]) -> Iterator[Message | Gap]:
        if self._salvaged is not None:
            yield from self._from_pages(self._salvaged, topics)
            return
        wanted = ",".join(str(number) for number, topic in self._topics.items() if topic in topics)
        query = f"SELECT id, topic_id, timestamp FROM messages NOT INDEXED WHERE topic_id IN ({wanted}) ORDER BY 3, 1"
        for number, topic_id, received_ns in self._database.execute(query).fetchall():
            data = b""
            with suppress(*_MALFORMED):
                (data,) = self._database.execute("SELECT data FROM messages WHERE id = ?", [number]).fetchone()
            sound = isinstance(received_ns, int) and isinstance(data, bytes)
            yield Message(self._topics[topic_id], received_ns, data) if sound else self._damaged

    def _counted(self) -> Counter[Topic]:
        query = "SELECT topic_id, count(*), max(id) FROM messages NOT INDEXED GROUP BY 1"
        counts, last = Counter[Topic](), 0
        for topic_id, count, number in self._database.execute(query):
            counts[self._topics[topic_id]] += count
            last = max(last, number)
        # Missing numbers may have been deleted on purpose. Only then is the slow check worth its time.
        lost = last != counts.total() and self._database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",)
        if lost or self._pages.cut_off:
            raise ValueError
        return counts

    def _from_pages(self, rows: list[Row], topics: Collection[Topic]) -> Iterator[Message | Gap]:
        last, located = 0, False
        for row in rows:
            if row.number != last + 1:
                located = True
                yield self._damaged
            last = row.number
            if (topic := self._topics[row.topic_id]) in topics:
                yield Message(topic, row.received_ns, self._pages.data(row))
        if self._pages.cut_off or not located:
            yield self._cut_off if self._pages.cut_off else self._damaged
