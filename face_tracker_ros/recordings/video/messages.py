"""Video that comes as one message for each frame, as in a bag."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import cast

import av

from face_tracker_ros.recordings.source import RecordedFrame
from face_tracker_ros.recordings.video.packets import is_zeroed
from face_tracker_ros.recordings.video.pixels import Converter, Orientation, prepare
from face_tracker_ros.recordings.video.timeline import PATCHED, UNDECODABLE, warn_of_late_start

_MOST_REORDERED = 16


class MessageDecoder:
    """Gives each frame the pixels of its message. A recording rarely begins at a key frame, which is no damage."""

    def __init__(self, codec: str) -> None:
        self._decoder = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
        prepare(self._decoder)
        self._converter = Converter(Orientation())
        self._numbers = count()
        self._awaited: dict[int, RecordedFrame] = {}
        self._started = False

    def decode(self, frame: RecordedFrame, data: bytes) -> Iterator[RecordedFrame]:
        packet = av.Packet(data)
        packet.pts = number = next(self._numbers)
        self._awaited[number] = frame._replace(fault=PATCHED) if is_zeroed(packet, self._decoder.name) else frame
        if data:  # An empty packet would end the stream.
            yield from self._frames(packet)

    def flush(self) -> Iterator[RecordedFrame]:
        yield from self._frames(None)
        yield from self._lost_before(next(self._numbers))

    def _frames(self, packet: av.Packet | None) -> Iterator[RecordedFrame]:
        try:
            pictures = self._decoder.decode(packet)
        except av.FFmpegError:
            return
        for picture in pictures:
            if picture.pts not in self._awaited:
                continue
            frame = self._awaited.pop(picture.pts)
            if not self._started:
                self._started = True
                warn_of_late_start(frame.file, len(list(self._lost_before(picture.pts))))
            yield from self._lost_before(picture.pts - (_MOST_REORDERED if self._decoder.has_b_frames else 0))
            fault = PATCHED if picture.is_corrupt else frame.fault
            yield frame._replace(decode=partial(self._converter.image, picture, 1.0), fault=fault)

    def _lost_before(self, number: int) -> Iterator[RecordedFrame]:
        for lost in [earlier for earlier in self._awaited if earlier < number]:
            frame = self._awaited.pop(lost)
            yield RecordedFrame.unreadable(frame.file, frame.stamp_ns, UNDECODABLE)
