"""`face-tracker track` beside a plain loop that decodes and tracks, each as a whole process."""

import sys
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cv2
from report import Report
from scenes import frame_rate, read_clip
from usage import Usage, usage_of

_MOST_FRAMES = 200


def measure(report: Report, clip: str, rounds: int) -> None:
    runs = {}
    with TemporaryDirectory() as scratch:
        for length in (1, 10):
            video = f"{scratch}/{length}.mp4"
            frames = _write_repeated(clip, video, length)
            commands = {
                "Plain loop": [str(Path(__file__).with_name("plain_loop.py")), video],
                "face-tracker track": ["-m", "face_tracker_ros.cli", "track", video, "--out", f"{scratch}/out.csv"],
            }
            turns = [[usage_of([sys.executable, *command]) for command in commands.values()] for _ in range(rounds)]
            runs[length] = [Usage(*map(median, zip(*usages, strict=True))) for usages in zip(*turns, strict=True)]
            cells = [f"{usage.cpu_s:.2f} s, {usage.peak_mb:.0f} MB" for usage in runs[length]]
            report.row("A whole process: CPU, peak memory", f"{frames} frames", dict(zip(commands, cells, strict=True)))
    (short_loop, short), (long_loop, long) = runs.values()
    report.target("Command over decoding plus the library", short.cpu_s / short_loop.cpu_s, 1.5)
    per_frame = (long.cpu_s - short.cpu_s) / (long_loop.cpu_s - short_loop.cpu_s)
    report.target("The same, for each further frame", per_frame, 1.5)
    report.target("Command's memory at ten times the length, over once", long.peak_mb / short.peak_mb, 1.05)
    report.target("Library's memory with a video decoder, MB", long_loop.peak_mb, 150)
    report.target("Import to first result, s", short_loop.printed, 1)


def _write_repeated(clip: str, path: str, length: int) -> int:
    """Forwards and backwards in turn, so that the face never jumps."""
    frames = list(islice(read_clip(clip), _MOST_FRAMES))
    writer = cv2.VideoWriter(path, int.from_bytes(b"mp4v", "little"), frame_rate(clip), frames[0].shape[1::-1])
    for frame in islice(cycle(frames + frames[::-1]), length * len(frames)):
        writer.write(frame)
    writer.release()
    return length * len(frames)
