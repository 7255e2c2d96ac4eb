"""A stream's packets, read on past damage, and what the container showed of that damage."""

import logging
from collections.abc import Iterator
from typing import cast

import av
from av.container import InputContainer
from av.format import Flags

_MOST_FAILURES_IN_A_ROW = 10_000
_ZEROS = 64
_TRANSPORT_PACKET_BYTES = (188, 192, 204)
_TRAILER_BYTES, _TRAILER_BYTES_A_PACKET = 1024, 32

Errors = list[tuple[int, str, str]]

logging.getLogger("libav").addHandler(logging.NullHandler())


def ffmpeg_errors() -> av.logging.Capture:
    """The level, origin and text of what FFmpeg logs in this thread. A demuxer that skips data says so only there."""
    av.logging.set_level(av.logging.WARNING)
    av.logging.set_skip_repeated(False)
    return av.logging.Capture()


def is_zeroed(packet: av.Packet, codec: str) -> bool:
    """H.264 and H.265 allow a run of zeros only between units, yet their decoders make pictures of one."""
    if codec not in ("h264", "hevc"):
        return False
    _, _, after = bytes(packet).partition(bytes(_ZEROS))
    return after.lstrip(b"\0")[:1] not in (b"", b"\1")


class Packets:
    def __init__(self, stream: av.VideoStream, opening_errors: Errors) -> None:
        self.stream = stream
        self._container = cast(InputContainer, stream.container)
        self.is_avi = self._container.format.name == "avi"
        self.count = 0
        self.complaints = 0
        """The errors that the demuxer has reported. It reads ahead, so one may concern a packet that is yet to come."""
        self.interrupted = False
        """It has seen a break in the data, which may only be the seam between two recordings."""
        self._end = self._all_count = 0
        self.failure = ""
        """Why the reading broke off, if it did."""
        self._note(opening_errors)

    def __iter__(self) -> Iterator[av.Packet]:
        packets, failures = self._container.demux(), 0
        while not self.failure:
            try:
                with ffmpeg_errors() as errors:
                    packet = next(packets, None)
            except av.FFmpegError as error:
                self.complaints += 1
                packets, failures = self._container.demux(), failures + 1
                if isinstance(error, av.ExitError):
                    self.failure = "It stopped sending"
                elif not isinstance(error, ValueError | BlockingIOError) or failures > _MOST_FAILURES_IN_A_ROW:
                    self.failure = f"The reading broke off: {error.strerror}"
                continue
            self._note(errors)
            if packet is None:
                return
            self._end, self._all_count = max(self._end, (packet.pos or 0) + packet.size), self._all_count + 1
            if packet.size and packet.stream_index == self.stream.index:
                self.count, failures = self.count + 1, 0
                if self.is_avi:  # It has no presentation times, and FFmpeg's guess at them can be a frame late.
                    packet.pts = packet.dts
                yield packet

    def has_loose_end(self) -> bool:
        """Once all is read: whether a file that announces no length ends in data that made no packet."""
        name = self._container.format.name
        size = 0 if Flags.no_file in Flags(self._container.format.flags) else max(self._container.size or 0, 0)
        if name == "mpegts":
            return all(size % packet_bytes for packet_bytes in _TRANSPORT_PACKET_BYTES)
        return "mp4" in name and size - self._end > _TRAILER_BYTES + _TRAILER_BYTES_A_PACKET * self._all_count

    def _note(self, errors: Errors) -> None:
        """Decoders also complain of harmless things, so only the demuxer counts."""
        for level, origin, text in errors:
            if origin == self._container.format.name:
                self.complaints += level <= av.logging.ERROR
                self.interrupted |= text.startswith("Packet corrupt")
