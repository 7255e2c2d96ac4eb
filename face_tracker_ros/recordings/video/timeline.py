"""Decodes a stream's packets, and accounts for every frame: read, unreadable or missing."""

import heapq
import time
from collections import deque
from collections.abc import Iterator
from enum import Enum, auto
from functools import partial

import av
from av.format import Flags

from face_tracker_ros.errors import log
from face_tracker_ros.recordings.source import Gap, Pace, RecordedFrame
from face_tracker_ros.recordings.video.packets import Packets, is_zeroed
from face_tracker_ros.recordings.video.pixels import Converter, Orientation, prepare

UNDECODABLE = "The frame cannot be decoded"
PATCHED = "A frame can be decoded only in part"
_SQUARE_TOLERANCE = 0.01
"""Scaling a video to a rounded size leaves its pixels a shape such as 1281:1280."""
_BROADCAST = Flags.ts_discont | Flags.no_timestamps | Flags.no_file
"""The formats of streams, which one may join at any point."""


class Clock(Enum):
    """Where a frame's stamp comes from."""

    PRESENTATION = auto()
    DECODING = auto()
    """For an AVI file with B-frames, which has no presentation times."""
    COUNT = auto()
    ARRIVAL = auto()


def warn_of_late_start(name: str, frames: int) -> None:
    if frames:
        log.warning("%s begins between key frames, so its first %d frames cannot be decoded", name, frames)


class Timeline:
    """A step in time is no damage by itself, as many cameras have an uneven rate. After a sign of damage it is."""

    def __init__(self, file: str, packets: Packets, clock: Clock, fps: float) -> None:
        self._file, self._packets, self._clock, self._stream = file, packets, clock, packets.stream
        self._decoder = self._stream.codec_context
        prepare(self._decoder)
        self._pace = Pace(fps)
        self._tick_ns = float((self._stream.time_base or 0) * 10**9)
        self._starts_anywhere = bool(Flags(self._stream.container.format.flags) & _BROADCAST)
        # Where the first packets may be lost, the first that is left does not mark the start.
        self._origin: float = (self._stream.start_time or 0) if self._starts_anywhere or not packets.complaints else 0
        self._timed = False
        self._last_ns = -self._pace.period_ns
        self._awaited: list[tuple[int, bool]] = []
        """A heap of the times of packets that have given no frame yet, and whether they were refused."""
        self._given_up: deque[int] = deque(maxlen=16)
        self._first_key_pts: float | None = None
        self._before_key = 0
        self._suspect = False
        self._zeroed: set[int | None] = set()
        self._explained = 0
        """How many of the demuxer's complaints came before the last gap."""
        self._converter: Converter | None = None
        self._first_size = (0, 0)

    def frames(self) -> Iterator[RecordedFrame | Gap]:
        for packet in self._packets:
            yield from self._decode(packet)
        yield from self._decode(None)
        yield from self._lost_before(None)
        if cause := self._packets.failure or self._early_end():
            yield Gap(cause)

    def _decode(self, packet: av.Packet | None) -> Iterator[RecordedFrame | Gap]:
        try:
            frames, refused = self._decoder.decode(packet), False
        except av.FFmpegError:
            frames, refused = [], True
        if packet is not None and self._is_due(packet):
            # Without an index, a broken frame may be all that shows of a lost stretch.
            zeroed = not refused and is_zeroed(packet, self._decoder.name)
            broken = refused or zeroed or any(frame.is_corrupt for frame in frames)
            self._suspect |= self._packets.interrupted or (broken and not self._stream.frames)
            if zeroed:
                self._zeroed.add(packet.pts)
            if refused and packet.is_corrupt:
                yield Gap("A frame is cut short", int(self._clock is Clock.COUNT))
            elif self._clock is Clock.PRESENTATION and packet.pts is not None:
                heapq.heappush(self._awaited, (packet.pts, refused))
            elif refused:
                yield from self._unreadable(None)
        for frame in frames:
            if frame.pts in self._given_up:  # After damage, a decoder may give frames out of order.
                continue
            stamp_ns = self._stamp_ns(frame)
            yield from self._lost_before(frame.pts, stamp_ns)
            yield from self._advance(stamp_ns)
            yield self._recorded(frame)

    def _is_due(self, packet: av.Packet) -> bool:
        """Whether a frame should come of it. None comes of what was trimmed, or lies before the first key frame."""
        if self._first_key_pts is None and (packet.is_keyframe or not self._starts_anywhere):
            self._first_key_pts = packet.pts if packet.pts is not None else -float("inf")
        early = self._first_key_pts is None or (packet.pts is not None and packet.pts < self._first_key_pts)
        self._before_key += early and not packet.is_discard
        return not (packet.is_discard or (early and not self._converter))

    def _stamp_ns(self, frame: av.VideoFrame) -> float | None:
        if self._clock is Clock.ARRIVAL:
            return time.time_ns()
        ticks = {Clock.PRESENTATION: frame.pts, Clock.DECODING: frame.dts}.get(self._clock)
        if ticks is None:
            return None
        # Decoding times begin a few frames late, and the first frame over RTSP has no time at all.
        if not self._timed and (self._clock is Clock.DECODING or self._converter):
            self._origin = ticks - (self._last_ns + self._pace.period_ns) / self._tick_ns
        self._timed = True
        return self._from_ticks(ticks)

    def _from_ticks(self, ticks: int) -> float:
        return (ticks - self._origin) * self._tick_ns

    def _lost_before(self, pts: int | None, stamp_ns: float | None = None) -> Iterator[RecordedFrame | Gap]:
        """The packets that gave no frame. Some codecs have such packets by design, but those take no time."""
        while self._awaited and (pts is None or self._awaited[0][0] <= pts):
            awaited, refused = heapq.heappop(self._awaited)
            own_ns = self._from_ticks(awaited)
            end_ns = own_ns + self._pace.period_ns if stamp_ns is None else stamp_ns
            if awaited != pts and (refused or self._pace.missing(end_ns - self._last_ns)):
                self._given_up.append(awaited)
                yield from self._unreadable(own_ns)

    def _unreadable(self, stamp_ns: float | None) -> Iterator[RecordedFrame | Gap]:
        yield from self._advance(stamp_ns)
        yield RecordedFrame.unreadable(self._file, round(self._last_ns), UNDECODABLE)

    def _advance(self, stamp_ns: float | None) -> Iterator[Gap]:
        """A frame keeps its own time, where that advances."""
        if stamp_ns is None or stamp_ns <= self._last_ns:
            self._last_ns += self._pace.period_ns
            return
        step_ns, first, self._last_ns = stamp_ns - self._last_ns, self._last_ns < 0, stamp_ns
        suspect = (self._suspect or self._packets.complaints) and self._clock is not Clock.ARRIVAL
        if suspect and (missing := self._pace.missing(step_ns)):
            self._explained = self._packets.complaints
            yield Gap.of(missing)
        elif not first:
            self._pace.add(step_ns)

    def _recorded(self, frame: av.VideoFrame) -> RecordedFrame:
        size = frame.width, frame.height
        if not self._converter:
            self._converter, self._first_size = Converter(Orientation.of(frame)), size
            warn_of_late_start(self._file, self._before_key if frame.key_frame else 0)
        # The container's word holds for the size that it knows of, and the codec's for any other.
        aspect = float((self._stream if size == self._first_size else self._decoder).sample_aspect_ratio or 1)
        if abs(aspect - 1) < _SQUARE_TOLERANCE:
            aspect = 1.0
        patched = frame.is_corrupt or frame.pts in self._zeroed
        self._zeroed.discard(frame.pts)
        return RecordedFrame(
            self._file,
            round(self._last_ns),
            partial(self._converter.image, frame, aspect),
            pixel_aspect=1 / aspect if self._converter.orientation.transposed else aspect,
            fault=PATCHED if patched else "",
        )

    def _early_end(self) -> str:
        """A trimmed file has fewer packets than it announces, but lasts as long as it says."""
        stream = self._stream
        if not stream.frames:
            loose = self._packets.complaints > self._explained or self._packets.has_loose_end()
            return "It is cut off, or its end cannot be read" if loose else ""
        length_ns = self._tick_ns * (stream.frames if self._packets.is_avi else stream.duration or 0)
        short = self._packets.count < stream.frames and self._pace.missing(length_ns - self._last_ns)
        return f"It is cut off, and should last {length_ns / 1e9:.3f} s" if short else ""
