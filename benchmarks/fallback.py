"""Counts lost and wrong frames with the fallback off and on, while things pass over artificial drivers who then leave.

Usage: python benchmarks/fallback.py [PEOPLE [FIRST]]
"""

import sys
from collections import Counter
from collections.abc import Iterator

import numpy as np

from face_tracker_ros import Camera, Config, FaceTracker
from face_tracker_ros.synthetic.cabin import cabin, with_hand
from face_tracker_ros.synthetic.driver import RATE_HZ, drive

CAMERA = Camera.default(400, 300)
FACE_PX = 85
CLEAR_FRAMES, PASS_FRAMES, PASSES, GONE_FRAMES = 40, 33, 3, 20
WRONG = 0.15
"""A frame is wrong if its inner landmarks are off by more than this part of the face's size, on average."""


def covered(image: np.ndarray, nose: np.ndarray, kind: int, phase: float) -> np.ndarray:
    """A hand, a bar or a grille passes as `phase` goes from -1 to 1."""
    x, y = nose.tolist()
    if kind == 0:
        return with_hand(image, (x + 1.3 * phase * FACE_PX, y + 0.3 * FACE_PX), 0.8 * FACE_PX)
    if kind == 1:
        return with_hand(image, (x, y + (0.35 + 1.5 * abs(phase)) * FACE_PX), 0.9 * FACE_PX)
    rows, columns = np.indices(image.shape[:2])
    hidden = (
        abs(columns - x - phase * FACE_PX) < 36,
        abs(rows - y - phase * FACE_PX) < 40,
        (columns + 33 * phase) % 30 < 24 * (1 - abs(phase)),
        columns < x + (0.45 - 1.2 * abs(phase)) * FACE_PX,
    )[kind - 2]
    return np.where(np.expand_dims(hidden, 2), cabin(CAMERA, seed=1)[::-1], image)


def video(person: int) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    for index, frame in enumerate(drive(person, CLEAR_FRAMES + PASSES * PASS_FRAMES, CAMERA), -CLEAR_FRAMES):
        phase = 2 * (index % PASS_FRAMES) / PASS_FRAMES - 1
        image = frame.image if index < 0 else covered(frame.image, frame.landmarks[30], person % 6, phase)
        yield image, frame.landmarks
    yield from [(cabin(CAMERA), None)] * GONE_FRAMES


def main(people: int = 24, first: int = 0) -> None:
    counts = {"off": Counter[str](), "on": Counter[str]()}
    for person in range(first, first + people):
        trackers = {name: FaceTracker(Config(fallback=name == "on"), CAMERA) for name in counts}
        for index, (image, truth) in enumerate(video(person)):
            for name, count in counts.items():
                faces = trackers[name].process(image, index / RATE_HZ)
                if truth is None:
                    count["held after leaving"] += len(faces)
                    continue
                count[faces[0].state.value if faces else "lost"] += 1
                for face in faces:
                    error = np.linalg.norm(face.landmarks[17:68] - truth[17:68], axis=1).mean()
                    count["wrong"] += int(error > WRONG * np.ptp(truth[:68], axis=0).max())
    columns = "tracking", "fallback", "lost", "wrong", "held after leaving"
    print("| Frames, with the fallback |", " | ".join(columns), "|\n" + "| --- " * (len(columns) + 1) + "|")
    for name, count in counts.items():
        print(f"| {name} |", " | ".join(str(count[column]) for column in columns), "|")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
