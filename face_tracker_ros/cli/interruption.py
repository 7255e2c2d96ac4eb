"""What Ctrl-C, SIGTERM and a hang-up do."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from face_tracker_ros.recordings.source import Source

_PATIENCE_S = 5


def unwind_on_signals() -> None:
    """Each acts as Ctrl-C does, so that drafts are removed."""
    for number in _signals():
        signal.signal(number, signal.default_int_handler)


@contextmanager
def between_frames(source: "Source") -> Iterator[Callable[[], None]]:
    """A signal is the normal end of a live source. For any other, the function that this gives raises it.

    Neither happens in the middle of a write, unless the run has not ended after a few seconds.
    """
    received = False

    def receive(*_: Any) -> None:
        nonlocal received
        if not received:
            signal.alarm(_PATIENCE_S)
        received = True
        if source.live and source.stop:
            source.stop()

    def check() -> None:
        if received and not source.live:
            raise KeyboardInterrupt

    handlers = {number: signal.signal(number, receive) for number in _signals()}
    handlers[signal.SIGALRM] = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        yield check
    finally:
        if received:
            signal.alarm(0)
        if received and source.live:  # A terminal and a parent process may each send one.
            handlers = dict.fromkeys(handlers, signal.SIG_IGN)
        for number, handler in handlers.items():
            signal.signal(number, handler)
    check()


def _signals() -> list[signal.Signals]:
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([] if under_nohup else [signal.SIGHUP])]
