"""`scripts/demo`: replays an artificial driver, a video or a bag through the real node."""

import math
import statistics
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from pathlib import Path
from subprocess import Popen
from typing import Any, NamedTuple

import click
import cv2
import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from face_tracker_ros import Camera, InputError
from face_tracker_ros.cli.console import DAMAGED, progress, say
from face_tracker_ros.cli.options import PATH, Options
from face_tracker_ros.cli.plots import Course, plot_course
from face_tracker_ros.demo import replay
from face_tracker_ros.images import decode
from face_tracker_ros.msg import Event, Faces
from face_tracker_ros.recordings.destinations import check_outputs, open_output
from face_tracker_ros.recordings.inputs import open_source
from face_tracker_ros.recordings.reading import DecodedFrame, Reading
from face_tracker_ros.recordings.source import RecordedFrame, Source
from face_tracker_ros.recordings.writers.overlay import Video
from face_tracker_ros.ros.messages import image_message
from face_tracker_ros.synthetic.driver import RATE_HZ, drive
from face_tracker_ros.synthetic.scripts import DEMO
from face_tracker_ros.tracking.geometry.head import FRONTAL

_DRIVE_FRAMES = round(DEMO.length_s * RATE_HZ)
_MOST_PIXELS = 1920 * 1080
"""A larger image is scaled down to pass through the shared-memory segment whole."""
_CAMERA = Camera.default(640, 480)


class Answer(NamedTuple):
    """What the node published for one image."""

    stamp_ns: int
    quaternion: tuple[float, ...] | None
    has_tf: bool
    round_trip_s: float


@click.command()
@click.argument("file", required=False)
@click.option(
    "--out", type=PATH, default="demo_output", show_default=True, help="The folder for the video and the plot."
)
@click.option("--camera", type=PATH, metavar="YAML", help="A calibration file. It overrides a bag's own.")
@click.option("--config", type=PATH, metavar="YAML", help="A parameter file for the node.")
@click.option("--topic", help="The image topic of a bag that has several.")
@click.option("--stream", type=int, metavar="N", help="The video stream of a file that has several.")
def demo(file: str | None, out: Path, **choices: Any) -> None:
    """Replay FILE, a video or a bag, or else an artificial driver, through the node over DDS."""
    options = Options(**choices)
    config = options.tracker_config()
    truth: list[np.ndarray] = []
    video, plot = out / "annotated.mp4", out / "pose.png"
    given = ["--params-file", str(options.config)] if options.config else []
    with open_source(file, options) if file else _drive(truth) as source:
        if source.live:
            raise InputError("The demo takes a recording. For a live camera, use the launch file")
        out.mkdir(parents=True, exist_ok=True)
        check_outputs([video, plot], [*source.files, options.camera, options.config])
        reading = Reading(source, options, config, colour=True)
        with (
            replay.running(replay.node_command("--log-level", "error", *given)) as node,
            closing(replay.Peer()) as peer,
            open_output(video, live=False) as opened,
            closing(Video(opened, video.suffix, source.fps)) as overlay,
            progress(source.name, source.count) as advance,
        ):
            answers, player = [], _Player(peer, node)
            for answer, picture in player.play(reading):
                answers.append(answer)
                overlay.add(picture, answer.stamp_ns)
                advance()
            events = player.finish()
    _report(answers, events, truth, plot, config.min_away_s)
    click.echo(f"Wrote {video} and {plot}")
    if reading.damage.stretches:
        raise SystemExit(DAMAGED)


def _drive(truth: list[np.ndarray]) -> AbstractContextManager[Source]:
    def frames() -> Iterator[RecordedFrame]:
        info = replay.camera_info(_CAMERA)
        for frame in drive(0, _DRIVE_FRAMES, _CAMERA):
            truth.append(frame.rotation)
            yield RecordedFrame("", round(frame.stamp_s * 1e9), partial(lambda image, *_: image, frame.image), info)

    return nullcontext(Source("Artificial driver", frames(), _DRIVE_FRAMES, RATE_HZ))


class _Player:
    """Sends each image when the last has been answered, so that a slow machine drops none."""

    def __init__(self, peer: replay.Peer, node: Popen) -> None:
        self._peer, self._node = peer, node
        self._images = peer.node.create_publisher(Image, "image", 1)
        self._infos = peer.node.create_publisher(CameraInfo, "camera_info", 1)
        self._faces = peer.listen(Faces, "face_tracker/faces")
        self._poses = peer.listen(PoseWithCovarianceStamped, "face_tracker/pose")
        self._tf = peer.listen(TFMessage, "/tf")
        self._pictures = peer.listen(Image, "face_tracker/debug_image", 2)
        self._events = peer.listen(Event, "face_tracker/events", 100_000)
        self._reset = peer.node.create_client(Trigger, "face_tracker/reset")

    def play(self, frames: Iterable[DecodedFrame]) -> Iterator[tuple[Answer, np.ndarray]]:
        connected = False
        for frame in frames:
            image, camera = frame.colour, frame.camera
            if image is None or camera is None:
                continue
            if (scale := math.sqrt(_MOST_PIXELS / image[..., 0].size)) < 1:
                image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            if not connected:
                self._connect(image)
                connected = True
                if camera.assumed:
                    say("There is no calibration (--camera), so the default view is assumed and distances are rough")
            self._infos.publish(CameraInfo() if camera.assumed else replay.camera_info(camera))
            yield self._ask(image_message(replay.header(frame.stamp_ns), image))

    def finish(self) -> list[tuple[str, float, float]]:
        """Have the node forget everybody, which ends the events that go on. Gives all that have ended."""
        self._peer.wait(self._reset.call_async(Trigger.Request()).done)
        self._peer.wait(lambda: False, 0.2)
        ended = (event for event in self._events if event.ended)
        return [(event.kind, event.start.sec + 1e-9 * event.start.nanosec, event.duration_s) for event in ended]

    def _connect(self, image: np.ndarray) -> None:
        """Greet the node until all four topics answer, or the two that need no face, then have it start afresh."""
        greeting = image_message(replay.header(0, "greeting"), image)

        def answered() -> bool:
            if self._node.poll() is not None:
                raise InputError("The node did not start")
            posed = self._faces and any(face.has_pose and face.primary for face in self._faces[-1].faces)
            return bool(self._faces and self._pictures and (not posed or (self._poses and self._tf)))

        if not (self._peer.connect(self._images, greeting, answered) and self._reset.wait_for_service(30)):
            raise InputError("The node does not answer over DDS")
        self._peer.wait(lambda: False, 0.5)  # For the answers to the other greetings.
        self.finish()
        self._events.clear()

    def _ask(self, message: Image) -> tuple[Answer, np.ndarray]:
        def last(received: Any) -> Any:
            reply = received and received[-1]
            return reply if reply and getattr(reply, "transforms", [reply])[0].header == message.header else None

        for received in (self._faces, self._poses, self._tf, self._pictures):
            received.clear()
        start_s = time.perf_counter()
        self._images.publish(message)
        faces = self._peer.wait(partial(last, self._faces))
        round_trip_s = time.perf_counter() - start_s
        picture = faces and self._peer.wait(partial(last, self._pictures))
        if not picture:
            raise InputError("The node stopped answering")
        patience_s = 2 if any(face.has_pose and face.primary for face in faces.faces) else 0
        pose, tf = (self._peer.wait(partial(last, received), patience_s) for received in (self._poses, self._tf))
        turn = pose and pose.pose.pose.orientation
        stamp_ns = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
        return Answer(stamp_ns, turn and (turn.x, turn.y, turn.z, turn.w), bool(tf), round_trip_s), decode(picture)


def _report(
    answers: list[Answer], events: list[tuple[str, float, float]], truth: list[np.ndarray], plot: Path, away_s: float
) -> None:
    count = len(answers)
    posed = [index for index, answer in enumerate(answers) if answer.quaternion]
    round_trip_s = statistics.median(answer.round_trip_s for answer in answers)
    click.echo(f"Frames: {count}")
    click.echo(f"With a pose: {len(posed) / count:.1%}; with a TF: {sum(a.has_tf for a in answers) / count:.1%}")
    click.echo(
        f"Rate: {1 / round_trip_s:.0f} frames/s (median {1e3 * round_trip_s:.1f} ms from image sent to faces back)"
    )
    click.echo(f"Events: {', '.join(f'{n} {kind}' for kind, n in Counter(e[0] for e in events).items()) or 'none'}")
    angles = np.full((count, 3), math.nan)
    if posed:
        found = Rotation.from_quat([answers[index].quaternion for index in posed])
        angles[posed] = _angles_deg(found)
        if truth:
            errors = np.degrees((Rotation.from_matrix(np.array(truth)[posed]).inv() * found).magnitude())
            click.echo(f"Pose error: median {np.median(errors):.1f} degrees, 95% under {np.percentile(errors, 95):.1f}")
            click.echo("The artificial driver flatters the tracker; docs/measurements.md has figures on real people.")
    true = None
    if truth:
        scripted = [event for event in DEMO.events() if event.kind != "away" or event.duration_s >= away_s]
        true = Course(_angles_deg(Rotation.from_matrix(truth)), scripted)
    plot_course(plot, [answer.stamp_ns / 1e9 for answer in answers], Course(angles, events), true)


def _angles_deg(rotations: Rotation) -> np.ndarray:
    return (Rotation.from_matrix(FRONTAL.T) * rotations).as_euler("ZYX", degrees=True)
