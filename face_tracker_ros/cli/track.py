"""`face-tracker track`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from face_tracker_ros.cli.console import DAMAGED, progress, say
from face_tracker_ros.cli.interruption import between_frames
from face_tracker_ros.cli.options import PATH, Options, tracker_options

if TYPE_CHECKING:
    from face_tracker_ros.recordings.track import Summary


@click.command()
@click.argument("name", metavar="INPUT")
@click.option("--out", type=PATH, required=True, metavar="FILE", help="A .csv or .parquet table, or an .mcap bag.")
@click.option("--overlay", type=PATH, metavar="FILE", help="Also write an annotated video, or image for one image.")
@click.option("--events", type=PATH, metavar="FILE", help="Also write a row per blink, closure, yawn or look away.")
@tracker_options
def track(name: str, out: Path, overlay: Path | None, events: Path | None, **options: Any) -> None:
    """Write landmarks, head pose, gaze, eye state and attention to a table or a bag.

    INPUT is a video, an image, a folder of images, a ROS bag, a camera (0 or /dev/video0), or an rtsp:// or http://
    URL. Ctrl-C ends a camera's recording and keeps it. The status is 3 if INPUT was damaged, and the rest is written.
    """
    summary = track_input(name, Options(**options), out, overlay, events)
    counts = ", ".join(f"{count} {state}" for state, count in summary.states.most_common())
    say(f"Wrote {out}. Frames: {counts}." + (" The input was damaged." if summary.damage else ""))
    if summary.damage:
        raise SystemExit(DAMAGED)


def track_input(
    name: str | Path, options: Options, out: Path, overlay: Path | None = None, events: Path | None = None
) -> "Summary":
    """With a progress bar, until the input ends or a signal comes."""
    from face_tracker_ros.recordings.inputs import open_source
    from face_tracker_ros.recordings.track import track_source

    with (
        open_source(name, options) as source,
        between_frames(source) as check_signals,
        progress(source.name, source.count) as advance,
    ):
        return track_source(source, options, out, overlay, events, lambda *_: (advance(), check_signals()))
