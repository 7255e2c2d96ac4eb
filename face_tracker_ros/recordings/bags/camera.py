"""One camera of a bag: its images, each with the latest calibration."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

import numpy as np

from face_tracker_ros.calibration import info_topic_of, same_but_for_stamp
from face_tracker_ros.errors import DepthImageError, InputError
from face_tracker_ros.files import resolved
from face_tracker_ros.gain import Gain
from face_tracker_ros.images import decode
from face_tracker_ros.recordings.bags.bag import Bag
from face_tracker_ros.recordings.bags.messages import INFO, deserialised, has_images
from face_tracker_ros.recordings.bags.storage import Message, Topic
from face_tracker_ros.recordings.options import DEFAULT_FPS, FPS_RANGE
from face_tracker_ros.recordings.source import Gap, Pace, RecordedFrame, Source

if TYPE_CHECKING:
    from face_tracker_ros.recordings.video.messages import MessageDecoder

_VIDEO_CODECS = {"h264": "h264", "h265": "hevc", "hevc": "hevc", "vp9": "vp9", "av1": "libdav1d"}
_IMAGES_FOR_RATE = 16


@contextmanager
def open_bag(path: Path, topic: str | None) -> Iterator[Source]:
    with closing(Bag(path)) as bag:
        counts = image_counts(bag)
        topic = _chosen(bag, counts, topic)
        images = {item for item in bag.counts if has_images(item) and item.name == topic}
        fps = _fps(bag, images)
        frames = _Frames(bag, images, _info_topics(bag, topic), Pace(fps))
        yield Source(str(path), frames, counts[topic], fps, bag.files, topic)


def image_counts(bag: Bag) -> Counter[str]:
    """By the name of each image topic."""
    counts = Counter[str]()
    for topic in filter(has_images, bag.counts):
        counts[topic.name] += bag.counts[topic]
    return counts


def topic_lengths(path: Path, topic: str | None) -> dict[str, int]:
    """The number of images on `topic`, or else on one topic of each camera.

    Left out are depth, the pictures that the node makes, and the shorter of a raw topic and its compressed copy.
    """
    with closing(Bag(path)) as bag:
        counts, cameras = image_counts(bag), dict[str, str]()
        if topic is None and len(counts) > 1:
            for name in sorted(counts, key=lambda name: (-counts[name], name)):
                if not (name.startswith("/humans/") or "/debug_image" in name or _is_depth(bag, name)):
                    cameras.setdefault(name.removesuffix("/compressed"), name)
        return {name: counts[name] for name in sorted(cameras.values()) or [_chosen(bag, counts, topic)]}


def _is_depth(bag: Bag, name: str) -> bool:
    items = bag.messages({topic for topic in bag.counts if has_images(topic) and topic.name == name})
    try:
        for first in islice((item for item in items if isinstance(item, Message)), 1):
            decode(deserialised(first), topic=name)
    except InputError as error:
        return isinstance(error, DepthImageError)
    return False


def _chosen(bag: Bag, counts: Counter[str], topic: str | None) -> str:
    if not counts:
        damaged = any(isinstance(item, Gap) for item in bag.messages(()))
        kinds = "Image, CompressedImage or CompressedVideo"
        cause = "it is damaged, and no image can be found" if damaged else f"it holds no {kinds} messages"
        raise InputError(f"Cannot read the bag {bag.path}: {cause}")
    chosen = [name for name in counts if topic is None or name.strip("/") == topic.strip("/")]
    if len(chosen) != 1:
        fault = f"has no images on {topic}" if topic else "has several image topics"
        listed = "".join(f"\n  {name} ({counts[name]} images)" for name in sorted(counts))
        raise InputError(f"The bag {bag.path} {fault}. Choose one with --topic:{listed}")
    return chosen[0]


def _info_topics(bag: Bag, image_topic: str) -> set[Topic]:
    """The `camera_info` beside the image topic, or else the only one of a bag with one camera."""
    infos = {topic for topic in bag.counts if topic.kind == INFO}
    beside = {info for info in infos if info.name.strip("/") == info_topic_of(image_topic).strip("/")}
    cameras = {name.removesuffix("/compressed") for name in image_counts(bag)}
    return beside or (infos if len(cameras) == len(infos) == 1 else set())


def _fps(bag: Bag, images: set[Topic]) -> float:
    times_ns = (item.received_ns for item in bag.messages(images) if isinstance(item, Message))
    steps_ns = [later - earlier for earlier, later in pairwise(islice(times_ns, _IMAGES_FOR_RATE))]
    fps = 1e9 / max(median(steps_ns or [0]), 1)
    return fps if FPS_RANGE[0] <= fps <= FPS_RANGE[1] else DEFAULT_FPS


class _Frames:
    """The first calibration also serves the images before it. An image with no stamp gets the time it was received."""

    def __init__(self, bag: Bag, images: set[Topic], infos: set[Topic], pace: Pace) -> None:
        self._bag, self._images, self._infos, self._pace = bag, images, infos, pace
        self._name = resolved(bag.path).name
        self._info: Any = None
        self._info_data = b""
        self._decoder: MessageDecoder | None = None

    def __iter__(self) -> Iterator[RecordedFrame | Gap]:
        for item in self._bag.messages(self._infos) if self._infos else ():
            if isinstance(item, Message) and self._calibrate(item):
                break
        gaps: dict[Gap, None] = {}
        last_ns = None
        for item in self._bag.messages(self._images | self._infos):
            if isinstance(item, Gap):
                gaps[item] = None
            elif item.topic in self._infos:
                if not self._calibrate(item):
                    gaps[Gap(f"A message on {item.topic.name} is damaged")] = None
            else:
                step_ns, last_ns = 0 if last_ns is None else item.received_ns - last_ns, item.received_ns
                if gaps:
                    yield from gaps
                    if missing := self._pace.missing(step_ns):
                        yield Gap.of(missing)
                    gaps = {}
                else:
                    self._pace.add(step_ns)
                yield from self._frames(item)
        if self._decoder:
            yield from self._decoder.flush()
        yield from gaps

    def _calibrate(self, message: Message) -> bool:
        """Whether the message could be read."""
        if self._info and same_but_for_stamp(message.data, self._info_data):
            return True
        with suppress(InputError):
            self._info, self._info_data = deserialised(message), message.data
            return True
        return False

    def _frames(self, message: Message) -> Iterator[RecordedFrame]:
        try:
            image = deserialised(message)
        except InputError as error:
            yield RecordedFrame.unreadable(self._name, message.received_ns, str(error))
            return
        stamp_ns = image.header.stamp.sec * 10**9 + image.header.stamp.nanosec or message.received_ns
        pixels = partial(_pixels, image, message.topic.name)
        frame = RecordedFrame(
            self._name, stamp_ns, pixels, self._info, image.header.frame_id, received_ns=message.received_ns
        )
        codec = _VIDEO_CODECS.get(getattr(image, "format", "").lower())
        if codec is None:
            yield frame
            return
        if self._decoder is None:
            from face_tracker_ros.recordings.video.messages import MessageDecoder

            self._decoder = MessageDecoder(codec)
        yield from self._decoder.decode(frame, image.data.tobytes())


def _pixels(image: Any, topic: str, colour: bool, gain: Gain) -> np.ndarray:
    return decode(image, colour, topic, gain)
