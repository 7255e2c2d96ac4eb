"""The benchmark: the library, the command and the node, beside MediaPipe in the same run."""

import os
import platform
import re
import sys
from contextlib import closing
from pathlib import Path

import click
import command
import cv2
import library
import node_rows
import numpy as np
from report import Report

HERE = Path(__file__).resolve().parent
FILE = click.Path(exists=True, dir_okay=False)
PARTS = ("library", "command", "node")


@click.command()
@click.argument("clips", nargs=-1, required=True, type=FILE)
@click.option("--empty", type=FILE, help="A video with no face. By default the first clip, shuffled.")
@click.option("--facemesh", type=FILE, metavar="PYTHON", help="A Python with mediapipe 0.10.21, which has FaceMesh.")
@click.option("--landmarker", type=(FILE, FILE), metavar="PYTHON TASK", help="One with mediapipe 1.5, and its model.")
@click.option("--only", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS, help="Repeatable.")
@click.option("--quick", is_flag=True, help="About two minutes: fewer frames, and fewer medians of three.")
def main(
    clips: tuple[str, ...],
    empty: str | None,
    facemesh: str | None,
    landmarker: tuple[str, str] | None,
    parts: tuple[str, ...],
    quick: bool,
) -> None:
    """Print the figures as Markdown. The first of the CLIPS should show one face throughout.

    Run it on an idle machine. The node is started through scripts/run.
    """
    report, worker = Report(), str(HERE / "worker.py")
    commands = {"library": [sys.executable, worker, "library"]}
    if facemesh:
        commands["facemesh"] = [facemesh, worker, "facemesh"]
    if landmarker:
        commands["landmarker"] = [landmarker[0], worker, "landmarker", landmarker[1]]
    try:
        if "library" in parts:
            with closing(library.Contenders(commands)) as contenders:
                library.measure(report, contenders, clips, empty, quick)
        if "command" in parts:
            command.measure(report, clips[0], 1 if quick else library.ROUNDS)
        if "node" in parts:
            node_rows.measure(report, clips[0], facemesh, quick)
    finally:
        print(_machine(), report.markdown(), sep="\n")


def _machine() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    return (
        f"{names[0]}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}; "
        f"Python {platform.python_version()}, NumPy {np.__version__}, OpenCV {cv2.__version__}."
    )


if __name__ == "__main__":
    main()
