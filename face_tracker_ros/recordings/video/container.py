"""Opens a video file, a camera, a pipe or a URL, and chooses its stream."""

import errno
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from face_tracker_ros.config import MAX_SIDE_PX
from face_tracker_ros.errors import InputError, log
from face_tracker_ros.recordings.options import DEFAULT_FPS, FPS_RANGE, Options
from face_tracker_ros.recordings.source import Source
from face_tracker_ros.recordings.urls import SCHEMES, shown
from face_tracker_ros.recordings.video.packets import Packets, ffmpeg_errors
from face_tracker_ros.recordings.video.timeline import Clock, Timeline

NETWORK_TIMEOUT_S = 10
_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")
"""FFmpeg would play a text file as a film of a terminal."""
_SHORT_PROBE = {"analyzeduration": "200000"}
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
"""Without this, PyAV up to 18 refuses a file whose tags are not UTF-8. Later releases have no such argument."""
_USUAL_FRAME_BYTES = 20_000

# A URL gets the options of every protocol, since a server may redirect to another.
warnings.filterwarnings("ignore", "The demuxer did not use these options")


@contextmanager
def open_video(place: Path | str, options: Options) -> Iterator[Source]:
    """`place` is a path that exists, or a URL."""
    name, path = shown(place), place if isinstance(place, Path) else None
    camera = bool(path and path.is_char_device())
    with ffmpeg_errors() as errors:
        container = _open(place, camera)
    with container:
        stream = _choose_stream(container, name, options.stream)
        live = not path.is_file() if path else not container.duration
        clock = _clock(stream, camera, endless_url=live and not path and not options.fps)
        fps = _fps(stream, name, clock, options.fps)
        packets = Packets(stream, errors)
        frames = Timeline(path.name if path else name.rpartition("/")[2], packets, clock, fps).frames()
        count = None if live else stream.frames or None
        yield Source(name, frames, count, fps, [path] if path else [], live=live)


def stream_lengths(path: Path, number: int | None) -> dict[int | None, int]:
    """About how many frames that video stream has, or else each. The only stream of a file has no number."""
    with ffmpeg_errors(), _open(path, camera=False) as container:
        streams: dict[int | None, av.VideoStream] = dict(enumerate(_video_streams(container, str(path))))
        if len(streams) == 1 or number is not None:
            number = number if len(streams) > 1 else None
            streams = {number: _choose_stream(container, str(path), number)}
        duration_s = (container.duration or 0) / av.time_base
        return {
            number: stream.frames
            or round(duration_s * float(stream.guessed_rate or DEFAULT_FPS))
            or path.stat().st_size // _USUAL_FRAME_BYTES
            for number, stream in streams.items()
        }


def _open(place: Path | str, camera: bool) -> InputContainer:
    unusable = "it is damaged, or is no video, image or bag"
    try:
        if isinstance(place, str):
            return _open_url(place)
        if camera:
            unusable = "it is no camera, or is in use"
            return av.open(str(place), "r", "v4l2", container_options={"video_size": "640x480", **_SHORT_PROBE})
        if place.is_file():
            return _open_file(place)
        return av.open(f"file:{place}", "r", container_options=_SHORT_PROBE, **_ANY_TAGS)
    except av.FFmpegError as error:
        if isinstance(error, av.ExitError):
            unusable = f"it gave no answer for {NETWORK_TIMEOUT_S} s"
        elif isinstance(error, PermissionError) or (isinstance(place, str) and not isinstance(error, ValueError)):
            unusable = error.strerror or unusable
            if error.errno == errno.EIO and str(place).lower().startswith(("https:", "rtsps:")):
                unusable = "the host is unknown, or its certificate is not trusted. SSL_CERT_FILE can name your own"
        raise InputError(f"Cannot read {shown(place)}: {unusable}") from None  # PyAV's own text has the whole URL.


def _open_file(path: Path) -> InputContainer:
    """An AVI file's frames carry no numbers. They keep them after a damaged part only if they are read by the index."""
    container = av.open(f"file:{path}", "r", **_ANY_TAGS)
    if container.format.name != "avi" or not all(map(_is_indexed, container.streams.video)):
        return container
    container.close()
    return av.open(f"file:{path}", "r", container_options={"fflags": "+sortdts"}, **_ANY_TAGS)


def _is_indexed(stream: av.VideoStream) -> bool:
    """To its end, where one slot may be empty."""
    entries = stream.index_entries
    return len(entries) > 0 and entries[len(entries) - 1].timestamp + 2 >= stream.frames


def _open_url(url: str) -> InputContainer:
    import ssl  # Slow to load, and no file needs it.

    scheme, _, rest = url.partition("://")
    if scheme.lower() not in SCHEMES:
        raise InputError(f"Cannot read {shown(url)}: a URL must begin with one of {', '.join(SCHEMES)}")
    options = {"rtsp_flags": "prefer_tcp", "tls_verify": "1", **_SHORT_PROBE}
    if authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    url = f"{scheme.lower()}://{rest}"
    return av.open(url, "r", container_options=options, **_ANY_TAGS, timeout=NETWORK_TIMEOUT_S)


def _video_streams(container: InputContainer, name: str) -> list[av.VideoStream]:
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not streams:
        raise InputError(f"Cannot read {name}: it holds no video")
    return streams


def _choose_stream(container: InputContainer, name: str, number: int | None) -> av.VideoStream:
    streams = _video_streams(container, name)
    if number not in range(len(streams)) and (number is not None or len(streams) > 1):
        fault = "has several video streams" if number is None else f"has no video stream {number}"
        listed = "".join(f"\n  {index}: {_described(stream)}" for index, stream in enumerate(streams))
        raise InputError(f"{name} {fault}. Choose one with --stream:{listed}")
    stream = streams[number or 0]
    if stream.codec_context is None or stream.codec_context.name in _TEXT_CODECS:
        raise InputError(f"Cannot read {name}: it is damaged, or is no video in a codec that FFmpeg decodes")
    if max(stream.codec_context.width, stream.codec_context.height) > MAX_SIDE_PX:
        raise InputError(f"{name} has {_size(stream)} pixels, and the limit is {MAX_SIDE_PX} a side")
    return stream


def _described(stream: av.VideoStream) -> str:
    if stream.codec_context is None:
        return "an unknown codec"
    title = stream.metadata.get("title")
    return f"{_size(stream)} {stream.codec_context.name}" + (f" {title!r:.60}" if title else "")


def _size(stream: av.VideoStream) -> str:
    return f"{stream.codec_context.width}x{stream.codec_context.height}"


def _clock(stream: av.VideoStream, camera: bool, endless_url: bool) -> Clock:
    layout = stream.container.format
    stamped = Flags.no_timestamps not in Flags(layout.flags) and not layout.name.endswith("_pipe")
    if camera or (endless_url and not stamped):
        return Clock.ARRIVAL
    if not stamped:
        return Clock.COUNT
    return Clock.DECODING if layout.name == "avi" and stream.codec_context.has_b_frames else Clock.PRESENTATION


def _fps(stream: av.VideoStream, name: str, clock: Clock, given: float | None) -> float:
    # For a file with no stamps, the container's rate is one that FFmpeg has made up.
    stated = stream.codec_context.framerate if clock is Clock.COUNT else stream.guessed_rate
    fps = float(stated) if stated and FPS_RANGE[0] <= stated <= FPS_RANGE[1] else None
    if clock is Clock.COUNT and not (given or fps):
        log.warning("%s has no times, so %g frames a second are assumed. Give its rate with --fps", name, DEFAULT_FPS)
    elif clock is not Clock.COUNT and given:
        log.warning("%s has times of its own, so --fps is not used", name)
    return (given if clock is Clock.COUNT else None) or fps or DEFAULT_FPS
