"""The least that a user would write: decode a video and track it. Prints the seconds from import to first result."""

import sys
import time


def main() -> None:
    start_s = time.perf_counter()
    from scenes import frame_rate, read_clip

    from face_tracker_ros import FaceTracker

    tracker, rate_hz = FaceTracker(), frame_rate(sys.argv[1])
    for index, image in enumerate(read_clip(sys.argv[1])):
        tracker.process(image, index / rate_hz)
        if index == 0:
            print(time.perf_counter() - start_s)


if __name__ == "__main__":
    main()
