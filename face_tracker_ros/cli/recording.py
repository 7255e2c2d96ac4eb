"""Takes a source through the tracker, into a table and an overlay."""

import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tqdm import tqdm

from face_tracker_ros.camera import Camera
from face_tracker_ros.cli.frames import Frame, Source, warn
from face_tracker_ros.cli.options import Options, check_outputs
from face_tracker_ros.cli.overlay import open_overlay
from face_tracker_ros.cli.sources import open_source
from face_tracker_ros.cli.table import UNREADABLE, open_table
from face_tracker_ros.drawing import draw_faces
from face_tracker_ros.errors import InputError
from face_tracker_ros.tracking.face import State
from face_tracker_ros.tracking.tracker import FaceTracker

_REPORTED_BAD_FRAMES = 5
_GIVE_UP_AFTER = 100


def record(path: Path, out: Path, overlay_path: Path | None, options: Options) -> Counter[str]:
    """Track every frame, and count the frames in each state. The outputs appear only if the run succeeds."""
    config = options.tracker_config()
    calibration = Camera.from_yaml(options.camera, config.rectified) if options.camera else None
    tracker = FaceTracker(config)
    states: Counter[str] = Counter()
    with ExitStack() as stack:
        source = stack.enter_context(open_source(path, options, config.rectified))
        check_outputs([out, overlay_path], [*source.files, options.camera, options.config])
        frames = stack.enter_context(_until_interrupted(source)) if source.live else source.frames
        table = stack.enter_context(open_table(out))
        overlay = stack.enter_context(open_overlay(overlay_path, source.fps, source.count)) if overlay_path else None
        bar = stack.enter_context(
            tqdm(frames, path.name, source.count, unit=" frames", file=sys.stderr, mininterval=0.2)
        )
        first_fault = ""
        for index, frame in enumerate(bar):
            try:
                image = frame.decode(False)
            except InputError as error:
                states[UNREADABLE] += 1
                first_fault = first_fault or f"{frame.file}: {error}"
                if states[UNREADABLE] == index + 1 >= min(source.count or _GIVE_UP_AFTER, _GIVE_UP_AFTER):
                    raise InputError(f"Cannot read {first_fault}") from error
                if states[UNREADABLE] <= _REPORTED_BAD_FRAMES:
                    warn(f"Frame {index} ({frame.file}) is unreadable: {error}")
                table.write(index, frame, None)
                continue
            camera = calibration or frame.camera
            if camera != tracker.camera:
                tracker.camera = camera
            if options.stills:
                tracker.reset()
            faces = tracker.process(image, frame.stamp_ns / 1e9)
            table.write(index, frame, faces)
            states[(faces[0].state if faces else State.SEARCHING).value] += 1
            if overlay:
                view = camera or Camera.default(image.shape[1], image.shape[0], config.horizontal_fov_deg)
                overlay.write(draw_faces(frame.decode(True), faces, view))
        if states[UNREADABLE] == states.total():
            raise InputError(f"Cannot read {first_fault or f'{path}: it gave no frame'}")
    return states


@contextmanager
def _until_interrupted(source: Source) -> Iterator[Iterator[Frame]]:
    """A live source has no end of its own: a signal ends it between two frames, and the run counts as complete."""
    received: list[int] = []

    def frames() -> Iterator[Frame]:
        for frame in source.frames:
            yield frame
            if received:
                return

    signals = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    handlers = [signal.signal(number, lambda number, _: received.append(number)) for number in signals]
    try:
        yield frames()
    finally:
        for number, handler in zip(signals, handlers, strict=True):
            signal.signal(number, handler)
