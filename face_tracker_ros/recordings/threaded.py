"""Reads a source that may stall. Python handles no signal while FFmpeg waits, so that waiting gets its own thread."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from itertools import chain
from queue import Empty, Full, Queue
from threading import Thread
from typing import Any

from face_tracker_ros.recordings.source import Source

_POLL_S = 0.1
_FRAMES_AHEAD = 4


@contextmanager
def in_thread(opening: Callable[[], AbstractContextManager[Source]]) -> Iterator[Source]:
    reader = _Reader(opening)
    reader.start()
    try:
        items = reader.items()
        yield replace(next(items), frames=items, stop=reader.stop)
    finally:
        reader.stop()
        reader.join(5 * _POLL_S)  # One that has stalled is left behind.


class _Reader(Thread):
    """Passes on the open source, then its frames, then None. An exception is passed on in their place."""

    def __init__(self, opening: Callable[[], AbstractContextManager[Source]]) -> None:
        super().__init__(daemon=True)
        self._opening = opening
        self._queue: Queue[Any] = Queue(_FRAMES_AHEAD)
        self._wanted = True

    def stop(self) -> None:
        self._wanted = False

    def items(self) -> Iterator[Any]:
        while self._wanted:
            try:
                item = self._queue.get(timeout=_POLL_S)
            except Empty:
                continue
            if isinstance(item, Exception):
                raise item
            if item is None:
                return
            yield item

    def run(self) -> None:
        try:
            with self._opening() as source:
                for item in chain([source], source.frames, [None]):
                    if not self._put(item):
                        break
        except Exception as error:
            self._put(error)

    def _put(self, item: Any) -> bool:
        while self._wanted:
            with suppress(Full):
                self._queue.put(item, timeout=_POLL_S)
                return True
        return False
