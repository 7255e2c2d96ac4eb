"""Takes a source through the tracker, into a table and an overlay."""

import signal
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from tqdm import tqdm

from face_tracker_ros.camera import Camera
from face_tracker_ros.cli.frames import Frame, warn
from face_tracker_ros.cli.options import Options, check_outputs
from face_tracker_ros.cli.overlay import open_overlay
from face_tracker_ros.cli.sources import open_source
from face_tracker_ros.cli.table import open_table, state_of
from face_tracker_ros.drawing import draw_faces
from face_tracker_ros.errors import InputError
from face_tracker_ros.tracking.tracker import FaceTracker

_BAD_FRAMES_NAMED = 5


def record(path: Path, out: Path, overlay_path: Path | None, options: Options) -> Counter[str]:
    """Track every frame, and count the frames in each state. The outputs appear only once they are complete."""
    config = options.tracker_config()
    states: Counter[str] = Counter()
    with ExitStack() as stack:
        source = stack.enter_context(open_source(path, options, config.rectified))
        check_outputs([out, overlay_path], [*source.files, options.camera, options.config])
        cameras = _Cameras(options.camera, config.rectified or source.rectified, config.horizontal_fov_deg)
        tracker = FaceTracker(config)
        frames = stack.enter_context(_until_interrupted(source.frames)) if source.live else source.frames
        overlay = stack.enter_context(open_overlay(overlay_path, source.fps, source.count)) if overlay_path else None
        table = stack.enter_context(open_table(out))  # Closed first, so that a failed overlay does not cost it.
        if source.count != 1:
            frames = stack.enter_context(tqdm(frames, path.name, source.count, unit=" frames", mininterval=0.25))
        for index, (frame, image) in enumerate(_decoded(frames, path)):
            faces = None
            if image is not None:
                if options.stills:
                    tracker.reset()
                tracker.camera = camera = cameras.of(frame, image.shape[1], image.shape[0])
                faces = tracker.process(image, frame.stamp_ns / 1e9)
                if overlay:
                    overlay.write(draw_faces(frame.decode(True), faces, camera))
            table.write(index, frame, faces)
            states[state_of(faces)] += 1
    return states


class _Cameras:
    """The calibration file if there is one, else a frame's own calibration, else the default view."""

    def __init__(self, path: Path | None, rectified: bool, fov_deg: float) -> None:
        self._given = Camera.from_yaml(path, rectified) if path else None
        self._fov_deg = fov_deg
        self._warn_once = cache(warn)

    def of(self, frame: Frame, width: int, height: int) -> Camera:
        try:
            if camera := self._given or frame.camera:
                return camera.for_image(width, height)
        except InputError as error:
            if self._given:
                raise InputError(f"{frame.file}: {error}") from error
            self._warn_once(f"{error}. The default view is used instead")
        return Camera.default(width, height, self._fov_deg)


def _decoded(frames: Iterable[Frame], path: Path) -> Iterator[tuple[Frame, np.ndarray | None]]:
    """A bad frame costs only itself. An input with nothing else is an error, and gets that one message."""
    faults: list[str] = []
    readable, named = False, 0
    for index, frame in enumerate(frames):
        try:
            image = frame.decode(False)
        except InputError as error:
            image = None
            if len(faults) < _BAD_FRAMES_NAMED:
                faults.append(f"Cannot read frame {index}, {frame.file}: {error}")
        readable |= image is not None
        while readable and named < len(faults):
            warn(faults[named])
            named += 1
        yield frame, image
    if not readable:
        raise InputError(faults[0] if faults else f"Cannot read {path}: it gave no frame")


@contextmanager
def _until_interrupted(frames: Iterable[Frame]) -> Iterator[Iterable[Frame]]:
    """A live source has no end of its own: a signal ends it between two frames, and the run counts as complete."""
    received: list[int] = []

    def until_received() -> Iterator[Frame]:
        for frame in frames:
            yield frame
            if received:
                return

    signals = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    handlers = [signal.signal(number, lambda number, _: received.append(number)) for number in signals]
    try:
        yield until_received()
    finally:
        for number, handler in zip(signals, handlers, strict=True):
            signal.signal(number, handler)
