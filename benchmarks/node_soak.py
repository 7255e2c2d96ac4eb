"""A long run through the node, with faces coming and going, fallback, events, and one broken message in a hundred."""

import itertools
import json
import random
import sys
from collections import Counter
from contextlib import closing
from typing import Any

import click
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseWithCovarianceStamped
from scenes import FEATURES, covered
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from tqdm import tqdm
from usage import memory_mb

from face_tracker_ros import Camera
from face_tracker_ros.demo import replay
from face_tracker_ros.demo.isolation import isolate
from face_tracker_ros.msg import Attention, Event, Faces
from face_tracker_ros.ros.messages import image_message
from face_tracker_ros.ros.transport import shipped
from face_tracker_ros.synthetic.cabin import cabin, with_hand
from face_tracker_ros.synthetic.driver import RATE_HZ, drive

CAMERA = Camera.default(320, 240, 45)
SETTLED = 1000
MOST_GROWTH_MB = 10


@click.command()
@click.option("--frames", default=100_000, show_default=True, type=click.IntRange(SETTLED + 1))
@click.option("--config", default="robot.yaml", show_default=True, help="One of the files in config/.")
def main(frames: int, config: str) -> None:
    """Print JSON, and fail if the node stops or its memory grows by 10 MB after the first 1,000 frames.

    With robot.yaml, every face also makes and removes its REP-155 publishers. Run this through scripts/run.
    """
    rng, seen, ids, settled_mb, peak_mb = random.Random(0), Counter[str](), set[str](), 0.0, 0.0
    isolate()
    command = replay.node_command("--params-file", str(shipped(config)), "--log-level", "fatal")
    with replay.running(command) as node, closing(replay.Peer()) as peer:
        images = peer.node.create_publisher(Image, "image", 2)
        answers, reports = peer.listen(Faces, "face_tracker/faces", 2), peer.listen(DiagnosticArray, "/diagnostics", 1)
        peer.listen(PoseWithCovarianceStamped, "face_tracker/pose", 2)
        peer.listen(TFMessage, "/tf", 10)
        peer.listen(Attention, "face_tracker/attention", 2)

        def count(event: Event) -> None:
            seen[event.kind] += event.ended

        peer.node.create_subscription(Event, "face_tracker/events", count, 9)
        script = _script()
        if not peer.connect(images, script[0], lambda: answers):
            sys.exit("The node did not start")
        for index, message in zip(tqdm(range(frames), disable=None), itertools.cycle(script)):
            message.header = header = replay.header(10**9 + index * 10**9 // RATE_HZ)
            if rng.random() < 0.01:
                images.publish(_broken(message, rng))
                seen["broken"] += 1
                peer.wait(lambda: False, 0.02)  # Or the next image would take its place in the node's queue of one.
            images.publish(message)
            if not peer.wait(lambda header=header: answers and answers[-1].header == header):  # type: ignore[misc]
                sys.exit(f"The node stopped answering at frame {index}")
            seen[("searching", "tracking", "fallback")[answers[-1].faces[0].state if answers[-1].faces else 0]] += 1
            ids.update(face.id for face in answers[-1].faces)
            if index == SETTLED:
                settled_mb = memory_mb(node.pid)
            if index % SETTLED == 0 or index == frames - 1:
                peak_mb = max(peak_mb, memory_mb(node.pid))
        reports.clear()
        refused = next(item.value for item in peer.wait(lambda: reports)[0].status[0].values if "undec" in item.key)
    growth = {"settled_mb": round(settled_mb, 1), "growth_mb": round(peak_mb - settled_mb, 1)}
    print(json.dumps({"frames": frames, **seen, "refused": int(refused), "tracks": len(ids), **growth}))
    sys.exit(node.returncode or peak_mb - settled_mb >= MOST_GROWTH_MB)


def _script() -> list[Image]:
    """Three people in turn. Each drives, is hidden by a hand and a screen, nods off, and leaves until forgotten."""
    pictures: list[np.ndarray] = []
    for person in range(3):
        for index, frame in enumerate(drive(person, 560, CAMERA)):
            hand = frame.landmarks.mean(0) + np.array([5.0 * (index - 120), 0])
            image = with_hand(frame.image, hand, 70) if abs(index - 120) < 25 else frame.image
            pictures.append(_through_holes(image, frame.landmarks) if abs(index - 380) < 20 else image)
        pictures += [cabin(CAMERA)] * 75
    return [image_message(replay.header(0), picture) for picture in pictures]


def _through_holes(image: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """Too little for the 3D fit, and enough for the fallback."""
    return covered(image, [[x, y, 9] for x, y in landmarks[FEATURES].astype(int).tolist()])


def _broken(good: Image, rng: random.Random) -> Image:
    fields: dict[str, Any] = {name: getattr(good, name) for name in good.get_fields_and_field_types()}
    faults = {
        "encoding": f"unknown{rng.getrandbits(32)}",
        "data": good.data[: rng.randrange(len(good.data))],
        "height": rng.randrange(good.height + 1, 2**32),
        "step": rng.randrange(good.step),
    }
    return Image(**fields | dict([rng.choice(list(faults.items()))]))


if __name__ == "__main__":
    main()
