"""The recordings of the fleet's benchmark. One short video is encoded, and all others are copies of its packets."""

import os
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av
from scenes import Scene, frames_of

RATE_HZ = 30
_MOST_FRAMES = 150


def write_loop(clip: str, path: Path) -> None:
    """The clip at 640x480 as a camera's H.264, forwards and then backwards, so that it repeats with no jump."""
    frames = frames_of(Scene(clip, _MOST_FRAMES, (640, 480)))
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", RATE_HZ, {"preset": "veryfast", "crf": "23", "g": "30", "bf": "0"})
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = 640, 480, "yuv420p"
        for image in frames + frames[::-1]:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())


def write_recordings(loop: Path, folder: Path, lengths: list[int]) -> list[Path]:
    """One for each number of frames. Those of one length are links to one file."""
    folder.mkdir()
    paths = [folder / f"{index}.mp4" for index in range(len(lengths))]
    written: dict[int, Path] = {}
    for path, frames in zip(paths, lengths, strict=True):
        if written.setdefault(frames, path) == path:
            _repeat(loop, path, frames)
        else:
            os.link(written[frames], path)
    return paths


def _repeat(loop: Path, path: Path, frames: int) -> None:
    with av.open(str(loop)) as source, av.open(str(path), "w") as target:
        packets = [(bytes(packet), packet.is_keyframe) for packet in source.demux(video=0) if packet.size]
        stream = target.add_stream_from_template(source.streams.video[0])
        for index, (data, is_key) in enumerate(islice(cycle(packets), frames)):
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, RATE_HZ), is_key
            packet.pts, packet.dts, packet.duration = index, index, 1
            target.mux(packet)
