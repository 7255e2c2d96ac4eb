"""`face-tracker batch`."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from face_tracker_ros.cli.console import DAMAGED, say
from face_tracker_ros.cli.options import PATH, Options, tracker_options
from face_tracker_ros.errors import InputError
from face_tracker_ros.recordings.extras import require_fleet

_MOST_LISTED = 10


@click.command()
@click.argument("names", metavar="INPUT...", nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, metavar="FOLDER", help="For the tables, the summary and the page.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Local processes. By default, one for each core.")
@click.option("--scheduler", metavar="ADDRESS", help="That of a Dask cluster which sees the same files.")
@tracker_options
def batch(names: tuple[str, ...], out: Path, jobs: int | None, scheduler: str | None, **options: Any) -> None:
    """Track every video and bag under the folders given, in parallel.

    Run it again to go on: finished recordings are kept. The status is 3 if some were damaged or failed.
    """
    if jobs and scheduler:
        raise click.UsageError("--jobs is for local processes. With --scheduler, the cluster's workers are used")
    require_fleet("face-tracker batch", "distributed", "pyarrow")
    from face_tracker_ros.fleet.batch import run_batch
    from face_tracker_ros.fleet.cluster import Cluster

    with Cluster(jobs, scheduler) as cluster:
        rows, kept = run_batch(names, Options(**options), out, cluster, _progress)
    unsound = [row for row in rows if row.status != "ok"]
    for row in unsound[:_MOST_LISTED]:
        say(f"{row.status.capitalize()}: {f'{row.input} {row.camera}'.rstrip()}: {row.reason}")
    if len(unsound) > _MOST_LISTED:
        say(f"The summary lists {len(unsound) - _MOST_LISTED} more.")
    statuses = Counter(row.status for row in rows)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    say(f"Wrote {out}. Recordings: {counts}." + (f" Kept from an earlier run: {kept}." if kept else ""))
    if statuses["failed"] == len(rows):
        raise InputError("No recording could be tracked")
    if unsound:
        raise SystemExit(DAMAGED)


@contextmanager
def _progress(frames: int) -> Iterator[Callable[[int], object]]:
    """One bar for all workers, shown only on a terminal."""
    from tqdm import tqdm

    with tqdm(total=frames, unit=" frames", unit_scale=True, smoothing=0, disable=None) as bar:
        yield bar.update
