"""Times one contender in its own interpreter: a scene in on each line of stdin, its frames' costs out on stdout."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np
from scenes import Scene, frame_rate, frames_of

Step = Callable[[np.ndarray, float], tuple[int, str]]
"""Takes a frame and its stamp. Gives the number of faces, and the kind of frame that it was."""


@contextmanager
def library(scene: Scene) -> Iterator[Step]:
    from face_tracker_ros import Config, FaceTracker
    from face_tracker_ros.images import decode_bytes

    config = Config.from_yaml(scene.config) if scene.config else Config()
    tracker = FaceTracker(config.updated({"max_faces": max(scene.faces, 1)}))

    def step(frame: np.ndarray, stamp_s: float) -> tuple[int, str]:
        faces = tracker.process(decode_bytes(frame) if scene.encoding == "jpeg" else frame, stamp_s)
        return len(faces), "full search" if tracker.searched_fully else faces[0].state.value if faces else "searching"

    yield step


@contextmanager
def facemesh(scene: Scene) -> Iterator[Step]:
    import mediapipe

    with mediapipe.solutions.face_mesh.FaceMesh(max_num_faces=max(scene.faces, 1)) as mesh:
        yield lambda frame, _: _counted(mesh.process(_rgb(frame, scene)).multi_face_landmarks)


@contextmanager
def landmarker(scene: Scene) -> Iterator[Step]:
    import mediapipe

    vision = mediapipe.tasks.vision
    options = vision.FaceLandmarkerOptions(
        mediapipe.tasks.BaseOptions(model_asset_path=sys.argv[2]),
        vision.RunningMode.VIDEO,
        num_faces=max(scene.faces, 1),
        output_facial_transformation_matrixes=True,
    )
    with vision.FaceLandmarker.create_from_options(options) as task:

        def step(frame: np.ndarray, stamp_s: float) -> tuple[int, str]:
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, _rgb(frame, scene))
            return _counted(task.detect_for_video(image, round(1000 * stamp_s)).face_landmarks)

        yield step


def _rgb(frame: np.ndarray, scene: Scene) -> np.ndarray:
    image: Any = cv2.imdecode(frame, cv2.IMREAD_COLOR) if scene.encoding == "jpeg" else frame
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB if scene.encoding == "grey" else cv2.COLOR_BGR2RGB)


def _counted(faces: list[Any] | None) -> tuple[int, str]:
    return (len(faces), "tracking") if faces else (0, "searching")


def main() -> None:
    contender = {"library": library, "facemesh": facemesh, "landmarker": landmarker}[sys.argv[1]]
    for line in sys.stdin:
        scene, costs = Scene(*json.loads(line)), []
        rate_hz = frame_rate(scene.clip)
        with contender(scene) as step:
            for index, frame in enumerate(frames_of(scene)):
                time.sleep(scene.paced / 30)
                frame = frame.copy()  # As a decoder or a subscription leaves it.
                start_s = time.process_time()
                found = step(frame, index / rate_hz)
                costs.append((1000 * (time.process_time() - start_s), *found))
        print(json.dumps(costs), flush=True)


if __name__ == "__main__":
    main()
