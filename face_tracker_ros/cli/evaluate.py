"""`face-tracker evaluate`."""

import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from face_tracker_ros.cli.console import DAMAGED
from face_tracker_ros.cli.options import PATH, Options, tracker_options
from face_tracker_ros.cli.track import track_input
from face_tracker_ros.errors import InputError
from face_tracker_ros.files import expanded, resolved
from face_tracker_ros.recordings.urls import is_url, shown


@click.command()
@click.argument("names", metavar="INPUT...", nargs=-1, required=True)
@click.option("--labels", type=PATH, metavar="PATH", help="A CSV file or a folder of .pts files, for a single INPUT.")
@click.option(
    "--result",
    "results",
    multiple=True,
    metavar="NAME=PATH",
    help="Score a tracker's CSV instead of tracking. Repeatable. PATH may be a folder with a CSV named for each INPUT.",
)
@click.option("--plot", type=PATH, metavar="FILE", help="Draw the papers' figures: .png, .svg or .pdf.")
@click.option("--raw", is_flag=True, help="Keep the constant offset between the labels' conventions and a tracker's.")
@click.option("--pts-origin", type=click.IntRange(0, 1), default=0, help="The first pixel in .pts files: 300-W has 1.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@tracker_options
def evaluate(
    names: tuple[str, ...],
    labels: Path | None,
    results: tuple[str, ...],
    plot: Path | None,
    raw: bool,
    pts_origin: int,
    as_json: bool,
    **settings: Any,
) -> None:
    """Score the tracker against labelled landmarks, poses or gazes.

    INPUT is a file or folder for `track`. Its labels are the CSV file of the same name beside it, or the .pts
    files beside its images. Several inputs are pooled. A face that is not reported counts as a failure.
    """
    from face_tracker_ros.cli import plots, scores
    from face_tracker_ros.cli.labels import find_labels, read_labels, read_rows
    from face_tracker_ros.recordings.destinations import check_outputs

    options = Options(**settings)
    for url in filter(is_url, names):
        raise InputError(f"{shown(url)} is a URL. Track it first, then give its table with --result")
    sources = [Path(name) for name in names]
    if labels and len(sources) > 1:
        raise InputError("--labels serves one INPUT. With several, give each a CSV file of its name beside it")
    label_paths = [labels or find_labels(source) for source in sources]
    trackers = dict(_named(result) for result in results)
    check_outputs([plot], [*sources, *label_paths])
    if plot:
        plots.check_format(plot)
    truths = [read_labels(path, source, pts_origin) for path, source in zip(label_paths, sources, strict=True)]
    errors, damaged = defaultdict(list), False
    with TemporaryDirectory() as scratch:
        for source, label_path, truth in zip(sources, label_paths, truths, strict=True):
            found = {name: _result_for(source, path, len(sources)) for name, path in trackers.items()}
            if not found:
                found = {"face_tracker_ros": Path(scratch, "result.csv")}
                stills = options.stills or label_path.is_dir()
                damaged |= bool(track_input(source, replace(options, stills=stills), found["face_tracker_ros"]).damage)
            for name, path in found.items():
                if resolved(path) == resolved(label_path):
                    raise InputError(f"{path} is both the labels and the result. Name the labels with --labels")
                errors[name].append(scores.compare(truth, read_rows(path, truth.key), raw))
    pooled = {name: scores.pool(parts) for name, parts in errors.items()}
    figures = {name: scores.summarise(part) for name, part in pooled.items()}
    click.echo(json.dumps(figures, indent=2) if as_json else _tabulate(figures))
    if plot:
        plots.plot_errors(plot, pooled)
    if damaged:
        raise SystemExit(DAMAGED)


def _named(result: str) -> tuple[str, Path]:
    name, equals, path = result.partition("=")
    return (name, expanded(path)) if equals else (Path(name).stem, Path(name))


def _result_for(source: Path, path: Path, inputs: int) -> Path:
    if path.is_dir():
        return path / f"{resolved(source).stem}.csv"
    if inputs > 1:
        raise InputError(f"With several inputs, {path} must be a folder that has a CSV file named for each")
    return path


def _tabulate(figures: dict[str, dict[str, Any]]) -> str:
    names = dict.fromkeys(name for column in figures.values() for name in column)
    rows = [["", *figures]]
    rows += [
        [name, *("-" if (v := column.get(name)) is None else str(v) for column in figures.values())] for name in names
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
