"""Messages and progress on standard error. A run goes on when nobody reads them any more."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from face_tracker_ros.errors import InputError, log

DAMAGED = 3
"""The exit status when the input was damaged, and all that could be read has been used."""


def say(line: str) -> None:
    try:
        # On a terminal the line takes the place of any progress bar, which is drawn again below it.
        print("\r\033[K" * sys.stderr.isatty() + line, file=sys.stderr, flush=True)
    except OSError:  # Ctrl-C has ended `tee`, or the terminal has gone.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


@contextmanager
def progress(name: str, count: int | None) -> Iterator[Callable[[], object]]:
    """Gives the function to call for each frame. The bar is shown only on a terminal."""
    if count == 1 or not sys.stderr.isatty():
        yield lambda: None
        return
    from tqdm import tqdm

    with tqdm(desc=name, total=count, unit=" frames", mininterval=0.25) as bar:
        yield bar.update


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"Warning: {record.getMessage()}")


def show_warnings() -> None:
    log.handlers = [_Warnings()]


def run(command: Callable[..., None], name: str) -> None:
    """Bad input ends in one line, and status 1."""
    try:
        command(prog_name=name)
    except (InputError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(1)
    except ModuleNotFoundError as error:  # rosdep has no keys for these.
        if error.name not in ("av", "lz4", "mcap", "zstandard", "rosbags"):
            raise
        say(f"Error: {error}. Videos and bags need the pip line of the README")
        sys.exit(1)
