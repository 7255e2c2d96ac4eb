"""The CPU time of `FaceTracker.process`, all threads, beside MediaPipe's on the same frames."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from report import Report
from scenes import FEATURES, Scene, frame_rate, frames_of, read_clip

from face_tracker_ros import FaceTracker

CONFIGS = Path(__file__).parents[1] / "config"
ROUNDS = 3
VGA = (640, 480)
SIZES = ((320, 240), VGA, (1280, 720), (1920, 1080), (3840, 2160))
NAMES = {"library": "Library", "facemesh": "FaceMesh", "landmarker": "FaceLandmarker"}


class Costs(NamedTuple):
    """For each frame: the median over the rounds, the number of faces, and the kind of frame."""

    ms: np.ndarray
    faces: np.ndarray
    kinds: np.ndarray

    @property
    def mean_ms(self) -> float:
        """The first frame is left out: every contender searches it fully, and MediaPipe warms up on it."""
        return float(self.ms[1:].mean())

    @property
    def followed_ms(self) -> float:
        return float(self.ms[np.isin(self.kinds, ("tracking", "fallback"))].mean())


class Contenders:
    """Takes turns, so that a change in the machine's load falls on all alike."""

    def __init__(self, commands: Mapping[str, Sequence[str]]) -> None:
        self._workers = {
            name: subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if name == "library" else subprocess.DEVNULL,
                text=True,
            )
            for name, command in commands.items()
        }

    def time(self, scene: Scene, names: Sequence[str], rounds: int) -> dict[str, Costs]:
        runs: dict[str, list[Costs]] = {name: [] for name in names if name in self._workers}
        for _ in range(rounds):
            for name, costs in runs.items():
                costs.append(self._run(name, scene))
        return {name: costs[0]._replace(ms=np.median([run.ms for run in costs], 0)) for name, costs in runs.items()}

    def close(self) -> None:
        for worker in self._workers.values():
            worker.communicate()

    def _run(self, name: str, scene: Scene) -> Costs:
        worker = self._workers[name]
        assert worker.stdin and worker.stdout
        print(json.dumps(scene), file=worker.stdin, flush=True)
        if not (answer := worker.stdout.readline()):
            raise SystemExit(f"{NAMES[name]} failed on {scene}. For the cause, give that as JSON to {worker.args!r}")
        return Costs(*map(np.array, zip(*json.loads(answer), strict=True)))


def measure(report: Report, contenders: Contenders, clips: Sequence[str], empty: str | None, quick: bool) -> None:
    whole, part = 500, 60 if quick else 100
    main, everyone, side_rounds = Scene(clips[0], whole), tuple(NAMES), 1 if quick else ROUNDS
    height, width = next(read_clip(main.clip)).shape[:2]

    def timed(label: str, scene: Scene, names: Sequence[str] = everyone, rounds: int = ROUNDS) -> dict[str, Costs]:
        costs = contenders.time(scene, names, rounds)
        cells = {NAMES[name]: f"{cost.mean_ms:.2f} ({cost.faces.mean():.2f})" for name, cost in costs.items()}
        report.row("CPU ms a frame (faces reported a frame)", label, cells)
        return costs

    paced = [
        timed(f"{Path(clip).stem}, at 30 Hz", Scene(clip, 150, paced=True), everyone, side_rounds) for clip in clips
    ]
    one = timed(f"{Path(main.clip).stem}, {width}x{height}", main)
    for clip in clips[1:]:
        timed(Path(clip).stem, Scene(clip, 150 if quick else whole), everyone, side_rounds)
    once = timed("The first clip's start", Scene(main.clip, part), ["library"])["library"]
    nine = timed("The same at nine times the pixels", Scene(main.clip, part, (3 * width, 3 * height)), ["library"])
    papers = [
        timed(f"The first clip, {name}", main._replace(config=str(CONFIGS / name)), ["library"])["library"]
        for name in ("paper_3d.yaml", "paper_tst.yaml")
    ]
    formats = {}
    for size in SIZES:
        for encoding in ("grey", "bgr", "jpeg"):
            scene = Scene(main.clip, part // 2 if size[0] > 1280 else part, size, encoding)
            names = ["library"] if quick and encoding != "bgr" else list(everyone)
            formats[size, encoding] = timed(f"{size[0]}x{size[1]} {encoding}", scene, names, side_rounds)
    grid = _in_grid(Scene(main.clip, part))
    single, eight = timed("1 face, 720x720", grid), timed("8 faces, 720x720", grid._replace(faces=8))
    nobody = Scene(empty, whole, VGA) if empty else Scene(main.clip, whole, VGA, faces=0)
    idle = timed("No face, 640x480", nobody)
    at_vga = [Scene(clip, whole, VGA) for clip in clips] + [_behind_holes(Scene(main.clip, whole, VGA))]
    runs = [contenders.time(scene, ["library"], ROUNDS)["library"] for scene in at_vga]
    tail_ms = _states(report, [idle["library"], *runs])

    ours = one["library"].mean_ms
    if "facemesh" in one:
        mesh_ms = one["facemesh"].mean_ms
        for clip, costs in zip(clips, paced, strict=True):
            ratio = costs["library"].mean_ms / costs["facemesh"].mean_ms
            report.target(f"Library at 30 Hz over FaceMesh, {Path(clip).stem}", ratio, 0.333)
        report.target("Library back to back, one tracked face, over FaceMesh", ours / mesh_ms, 0.25)
        for name, paper, most in zip(("paper_3d.yaml", "paper_tst.yaml"), papers, (0.5, 1), strict=True):
            if paper.faces.any():
                report.target(f"{name}, a tracked frame, over FaceMesh", paper.followed_ms / mesh_ms, most)
    report.target("Nine times the pixels over the clip itself", nine["library"].mean_ms / once.mean_ms, 1.6)
    found = eight["library"].faces[1:].mean()
    report.target(f"Eight faces ({found:.1f} found) over one", eight["library"].mean_ms / single["library"].mean_ms, 8)
    if "landmarker" in one:
        landmarker_ms = formats[VGA, "bgr"]["landmarker"].mean_ms
        report.target("Slowest 1% at 640x480 over FaceLandmarker's mean", tail_ms / landmarker_ms, 1)
        report.target("No face, over FaceLandmarker", idle["library"].mean_ms / idle["landmarker"].mean_ms, 1)


def _landmarks(scene: Scene) -> dict[int, np.ndarray]:
    tracker, rate_hz = FaceTracker(), frame_rate(scene.clip)
    images = enumerate(frames_of(scene))
    found = {index: face.landmarks for index, image in images for face in tracker.process(image, index / rate_hz)}
    if not found:
        raise SystemExit(f"The first clip must show a face from its start, and {scene.clip} does not")
    return found


def _in_grid(scene: Scene) -> Scene:
    """Cut close enough for MediaPipe's detector to find the face in a grid of nine."""
    found = list(_landmarks(scene).values())
    low, high = np.median(np.min(found, 1), 0), np.median(np.max(found, 1), 0)
    x, y = ((low + high) / 2).tolist()
    return scene._replace(window=(x, y, round(1.5 * max(high - low))))


def _behind_holes(scene: Scene) -> Scene:
    """For half of the clip only eyes, nostrils and mouth show: too little for the 3D fit, enough for the fallback."""
    found = _landmarks(scene)
    holes = {
        str(index): [[*point, round(0.12 * np.ptp(points[:, 0]))] for point in points[FEATURES].astype(int).tolist()]
        for index, points in found.items()
        if 0.25 < index / len(found) < 0.75
    }
    return scene._replace(holes=holes)


def _states(report: Report, runs: Sequence[Costs]) -> float:
    """Report each kind of frame, and return the mean of the slowest 1% that were no full search."""
    ms, _, kinds = map(np.concatenate, zip(*runs, strict=True))
    groups = {kind: ms[kinds == kind] for kind in ("tracking", "fallback", "searching", "full search")}
    groups["all but full searches"] = ms[kinds != "full search"]
    for kind, costs in groups.items():
        cells = {"Frames": str(len(costs))}
        if len(costs):
            slowest_ms = float(np.sort(costs)[-max(1, len(costs) // 100) :].mean())
            cells |= {"Mean": f"{costs.mean():.2f}", "Slowest 1%": f"{slowest_ms:.2f}", "Slowest": f"{costs.max():.2f}"}
        report.row("The library's CPU ms by state, at 640x480: all clips, one covered, and no face", kind, cells)
    return slowest_ms
