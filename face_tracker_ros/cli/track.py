"""`face-tracker track`."""

from pathlib import Path
from typing import Any

import click

from face_tracker_ros.cli.options import PATH, Options, tracker_options


@click.command()
@click.argument("source", metavar="INPUT", type=PATH)
@click.option("--out", type=PATH, required=True, metavar="FILE.csv", help="Where to write a row per face per frame.")
@click.option("--overlay", type=PATH, metavar="FILE", help="Also write an annotated video, or image for one image.")
@tracker_options
def track(source: Path, out: Path, overlay: Path | None, **options: Any) -> None:
    """Write landmarks, pose and fit quality to a CSV file.

    INPUT is a video, an image, a folder of images, a ROS 2 bag, or a camera (0 or /dev/video0).
    Ctrl-C ends a camera's recording and keeps it.
    """
    from face_tracker_ros.cli.recording import record

    states = record(source, out, overlay, Options(**options))
    counts = ", ".join(f"{count} {state}" for state, count in states.most_common())
    click.echo(f"Wrote {out}. Frames: {counts}.", err=True)
