"""Writes what the node would publish, as a ROS 2 bag of one MCAP file."""

import hashlib
import string
from collections.abc import Sequence
from typing import BinaryIO, cast

from mcap.writer import Writer

from face_tracker_ros import Event, InputError, __version__
from face_tracker_ros.config import NodeConfig
from face_tracker_ros.messages import schemas
from face_tracker_ros.messages.cdr import Header
from face_tracker_ros.messages.topics import Topics
from face_tracker_ros.parameter_file import NODE_NAME
from face_tracker_ros.recordings.reading import DecodedFrame
from face_tracker_ros.tracking.findings import Findings


class Mcap:
    """A message is filed under the time at which its image was recorded, so that the two bags play in step.

    A file that is written as the frames come has no chunks, which would hold messages back.
    """

    def __init__(self, file: BinaryIO, options: NodeConfig, camera_name: str) -> None:
        self._options, self._camera_name = options, camera_name
        self.writer = Writer(cast(BinaryIO, _Counted(file)), use_chunking=file.seekable())
        self.writer.start("ros2", f"face_tracker_ros {__version__}")
        self.time_ns = 0
        self._topics = Topics(lambda kind, topic, _: _Channel(self, kind, topic))
        self._header = Header(0, 0, "")
        self._id_prefix = ""
        self._ongoing: Sequence[Event] = ()

    def write(self, frame: DecodedFrame, found: Findings | None) -> None:
        if not (found and frame.camera):
            return
        if abs(frame.stamp_ns) >= 2**31 * 10**9:
            raise InputError(f"{frame.file}: no ROS message can hold the stamp {frame.stamp_ns / 1e9:.0f} s")
        self._header = header = Header(*divmod(frame.stamp_ns, 10**9), frame.frame_id or self._options.default_frame)
        self.time_ns = max(frame.stamp_ns if frame.received_ns is None else frame.received_ns, 0)
        self._id_prefix = self._id_prefix or _letters((frame.file, self._camera_name, frame.stamp_ns))
        self._topics.publish_pose(header, found.faces, "", self._options)
        self._topics.publish_attention(header, found, self._id_prefix)
        self._topics.publish_faces(header, found.faces, self._id_prefix, frame.camera)
        self._ongoing = found.ongoing

    def close(self) -> None:
        self._topics.publish_events(self._header, self._ongoing, self._id_prefix, ended=True)
        self.writer.finish()


class _Channel:
    """Takes the place of a publisher."""

    def __init__(self, bag: Mcap, kind: str, topic: str) -> None:
        schema = bag.writer.register_schema(kind, "ros2msg", schemas.definition(kind).encode())
        details = {"offered_qos_profiles": "", "topic_type_hash": schemas.type_hash(kind)}
        self._bag, self._id = (
            bag,
            bag.writer.register_channel(topic.replace("~", f"/{NODE_NAME}"), "cdr", schema, details),
        )

    def get_subscription_count(self) -> int:
        return 1

    def publish(self, message: bytes) -> None:
        self._bag.writer.add_message(self._id, self._bag.time_ns, message, self._bag.time_ns)


class _Counted:
    """MCAP's writer asks for its position, which a pipe cannot tell."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._bytes = file, 0

    def write(self, data: bytes) -> None:
        self._bytes += self._file.write(data)

    def tell(self) -> int:
        return self._bytes

    def flush(self) -> None:
        """The file has no buffer."""


def _letters(source: tuple[str, str, int]) -> str:
    """Six, as before the node's ids. They differ among recordings, and are the same on every run."""
    return "".join(string.ascii_lowercase[byte % 26] for byte in hashlib.sha256(ascii(source).encode()).digest()[:6])
