"""What `face-tracker batch` is compared with. Each prints the number of frames in which it found a face.

fleet_peers.py plain FOLDER VIDEO...     the same tracking and tables, one video after another, with no Dask
fleet_peers.py facemesh VIDEO            MediaPipe's landmarks alone, with nothing written
fleet_peers.py landmarker TASK VIDEO
"""

import sys
from pathlib import Path

from scenes import Scene, frame_rate, read_clip


def plain(folder: str, *videos: str) -> int:
    import cv2

    from face_tracker_ros.cli.track import track_input
    from face_tracker_ros.recordings.options import Options

    cv2.setNumThreads(1)
    found = 0
    for video in map(Path, videos):
        faces, events = (Path(folder, f"{video.stem}.{table}.parquet") for table in ("faces", "events"))
        found += track_input(video, Options(), faces, events=events).states["tracking"]
    return found


def mediapipe(kind: str, video: str) -> int:
    import worker

    rate_hz = frame_rate(video)
    with getattr(worker, kind)(Scene(video, 0)) as step:
        return sum(step(image, index / rate_hz)[0] for index, image in enumerate(read_clip(video)))


if __name__ == "__main__":
    print(plain(*sys.argv[2:]) if sys.argv[1] == "plain" else mediapipe(sys.argv[1], sys.argv[-1]))
