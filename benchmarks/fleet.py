"""The benchmark of `face-tracker batch`. Every figure is of whole processes, from their start to their end."""

import csv
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from fleet_inputs import RATE_HZ, write_loop, write_recordings
from report import Report
from usage import Usage, usage_of

FILE = click.Path(exists=True, dir_okay=False)
PARTS = ("size", "workers", "many", "hour")
_COMMAND = [sys.executable, "-m", "face_tracker_ros.cli"]
_PEERS = str(Path(__file__).with_name("fleet_peers.py"))
_TABLE = "Runs"

Command = list[str | Path]


@click.command()
@click.argument("clip", type=FILE)
@click.option("--facemesh", type=FILE, metavar="PYTHON", help="A Python with mediapipe 0.10.21, which has FaceMesh.")
@click.option("--landmarker", type=(FILE, FILE), metavar="PYTHON TASK", help="One with mediapipe 1.5, and its model.")
@click.option("--only", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS, help="Repeatable.")
@click.option("--quick", is_flag=True, help="A twentieth of the work. Starting up then weighs on every ratio.")
def main(
    clip: str, facemesh: str | None, landmarker: tuple[str, str] | None, parts: tuple[str, ...], quick: bool
) -> None:
    """Print the figures as Markdown. CLIP should show one face throughout. It needs two idle cores."""
    report, share = Report(), 20 if quick else 1
    peers: dict[str, Command] = {}
    if facemesh:
        peers["FaceMesh"] = [facemesh, _PEERS, "facemesh"]
    if landmarker:
        peers["FaceLandmarker"] = [landmarker[0], _PEERS, "landmarker", landmarker[1]]
    with TemporaryDirectory() as scratch:
        loop = Path(scratch, "loop.mp4")
        write_loop(clip, loop)
        try:
            if "size" in parts:
                _size(report, clip, loop.parent)
            if "workers" in parts:
                _workers(report, loop, share)
            if "many" in parts:
                _many(report, loop, share)
            if "hour" in parts:
                _hour(report, loop, share, peers)
        finally:
            print(report.markdown())


def _size(report: Report, clip: str, scratch: Path) -> None:
    """On the clip itself: a video that repeats might pack better than a real one."""
    sizes = {}
    for ending in ("csv", "parquet", "mcap"):
        usage_of([*_COMMAND, "track", clip, "--out", scratch / f"size.{ending}"])
        sizes[ending] = (scratch / f"size.{ending}").stat().st_size
    report.row("Sizes, kB", Path(clip).name, {ending: f"{size / 1000:.0f}" for ending, size in sizes.items()})
    report.target("Parquet's size over the CSV's", sizes["parquet"] / sizes["csv"], 0.333)


def _workers(report: Report, loop: Path, share: int) -> None:
    """From half a minute to a minute and a half. The plain processes get exactly half of the frames each."""
    lengths = [(30 + 15 * (index // 8)) * RATE_HZ // share for index in range(40)]
    folder = loop.with_name("forty")
    videos = write_recordings(loop, folder, lengths)
    with TemporaryDirectory() as out, ThreadPoolExecutor(2) as pool:
        halves = list(pool.map(usage_of, ([sys.executable, _PEERS, "plain", out, *videos[half::2]] for half in (0, 1))))
    walls_s, cpus_s, peaks_mb, _ = zip(*halves, strict=True)
    plain = Usage(max(walls_s), sum(cpus_s), max(peaks_mb))
    _row(report, "40 recordings, two plain processes", sum(lengths), plain)
    batch = _batch(report, "40 recordings, two workers", folder, 2, sum(lengths))
    report.target("Frames a second that two workers lose to plain processes, %", 100 - 100 * plain[0] / batch[0], 10)


def _many(report: Report, loop: Path, share: int) -> None:
    frames, runs = 5, []
    for count in (200 // share, 2000 // share):
        folder = loop.with_name(f"many_{count}")
        write_recordings(loop, folder, [frames] * count)
        runs.append(_batch(report, f"{count} recordings of {frames} frames, two workers", folder, 2, count * frames))
    again = _batch(report, "The same again, with nothing to do", folder, 2, count * frames, tracks=False)
    report.target("Time for ten times the recordings, over once", runs[1].wall_s / runs[0].wall_s, 11)
    report.target(f"Largest process for {count} recordings, MB", runs[1].peak_mb, 400)
    report.target("A second run, s", again.wall_s, 10)


def _hour(report: Report, loop: Path, share: int, peers: dict[str, Command]) -> None:
    """The hour takes one core. The shorter runs take turns on the other."""
    frames = 3600 * RATE_HZ // share
    long, short = loop.with_name("long"), loop.with_name("short")
    write_recordings(loop, long, [frames])
    (video,) = write_recordings(loop, short, [frames // 10])
    (moment,) = write_recordings(loop, loop.with_name("moment"), [1])
    peers_s = {}
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(_batch, report, f"One recording of {60 / share:g} minutes", long, 1, frames)
        tenth = _batch(report, f"One recording of {6 / share:g} minutes", short, 1, frames // 10)
        for name, command in peers.items():
            start, usage = usage_of([*command, moment]), usage_of([*command, video])
            if usage.printed < 0.9 * frames // 10:
                raise SystemExit(f"{name} found a face in only {usage.printed:.0f} frames. Choose another clip")
            usage = usage._replace(wall_s=usage.wall_s - start.wall_s, cpu_s=usage.cpu_s - start.cpu_s)
            _row(report, f"{name} on {6 / share:g} minutes, less its start", frames // 10, usage)
            peers_s[name] = 10 * usage.cpu_s
        whole = running.result()
    report.target("Time for ten times the length, over once", whole.wall_s / tenth.wall_s, 11)
    report.target("Largest process for the long recording, MB", whole.peak_mb, 400)
    for name, cpu_s in peers_s.items():
        report.target(f"CPU for an hour of video, over {name}'s", whole.cpu_s / cpu_s, 0.333)


def _batch(report: Report, label: str, folder: Path, jobs: int, frames: int, tracks: bool = True) -> Usage:
    out = folder.with_name(f"{folder.name}_results")
    usage = usage_of([*_COMMAND, "batch", folder, "--out", out, "--jobs", str(jobs)])
    with (out / "summary.csv").open(newline="") as summary:
        if sum(int(row["frames"]) for row in csv.DictReader(summary)) != frames:
            raise SystemExit(f"{label}: not every frame was tracked")
    _row(report, label, frames * tracks, usage)
    return usage


def _row(report: Report, label: str, frames: int, usage: Usage) -> None:
    cells = {"Seconds": f"{usage.wall_s:.1f}", "CPU seconds": f"{usage.cpu_s:.1f}"}
    cells["Largest process, MB"] = f"{usage.peak_mb:.0f}"
    if frames:
        cells["Frames a second"] = f"{frames / usage.wall_s:.0f}"
        cells["Hours for each core-hour"] = f"{frames / RATE_HZ / usage.cpu_s:.1f}"
    report.row(_TABLE, label, cells)


if __name__ == "__main__":
    main()
