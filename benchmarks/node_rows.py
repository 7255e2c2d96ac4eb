"""Runs node.py in the ROS environment, and adds its figures to the report."""

import json
import subprocess
from pathlib import Path

from report import Report

_HERE = Path(__file__).resolve().parent
_CONTENDERS = {
    "nothing": "A subscriber that does nothing",
    "tuned": "The same, with the node's allocator settings",
    "node": "The node",
    "mediapipe": "A minimal FaceMesh node",
}
_COLUMNS = {
    "cpu_ms": "CPU ms a frame",
    "peak_mb": "Peak MB",
    "latency_ms": "Received to published, ms",
    "round_trip_ms": "Camera to consumer, ms",
    "posed": "Poses a frame",
}


def measure(report: Report, clip: str, facemesh: str | None, quick: bool) -> None:
    command = [str(_HERE.parent / "scripts" / "run"), "python", str(_HERE / "node.py"), str(Path(clip).absolute())]
    command += ["--seconds", "5" if quick else "15"]
    if facemesh:
        command += ["--mediapipe", str(Path(facemesh).absolute())]
    for encoding in ("bgr8",) if quick else ("bgr8", "mono8", "jpeg"):
        run = subprocess.run([*command, "--encoding", encoding], stdout=subprocess.PIPE, text=True)
        if run.returncode:
            raise SystemExit("The node's benchmark failed")
        figures = json.loads(run.stdout.splitlines()[-1])
        for name, measured in figures.items():
            cells = {title: f"{measured[key]:.3g}" for key, title in _COLUMNS.items() if key in measured}
            report.row(f"Whole processes at 640x480 and 30 Hz, {encoding}", _CONTENDERS[name], cells)
        node = figures["node"]
        if facemesh:
            ratio, most = node["cpu_ms"] / figures["mediapipe"]["cpu_ms"], 0.59 if encoding == "jpeg" else 0.5
            report.target(f"Node over a minimal FaceMesh node, {encoding}", ratio, most)
        report.target(f"Node's memory, {encoding}, MB", node["peak_mb"], 200)
        report.target(f"Image received to last output published, {encoding}, median ms", node["latency_ms"], 2)
