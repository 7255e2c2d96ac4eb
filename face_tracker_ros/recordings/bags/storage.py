"""What every kind of storage file gives."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple, Protocol

from face_tracker_ros.recordings.source import Gap


class Topic(NamedTuple):
    name: str
    kind: str
    """The message type, as ROS 2 spells it."""
    encoding: str
    """`cdr` or `ros1`, or another that cannot be read."""

    @classmethod
    def of(cls, name: str, kind: str, encoding: str) -> "Topic":
        if not (name + kind + encoding).isprintable():
            raise ValueError("A topic's description is damaged")
        package, _, message = kind.replace("/msg/", "/").rpartition("/")
        return cls(name, f"{package}/msg/{message}", encoding)


class Message(NamedTuple):
    topic: Topic
    received_ns: int
    data: bytes


class Storage(Protocol):
    counts: Counter[Topic]
    """The messages on each topic."""

    def messages(self, topics: Collection[Topic]) -> Iterator[Message | Gap]:
        """In the order in which they were received, with a gap wherever the file is damaged."""


def gaps_in(name: str) -> tuple[Gap, Gap]:
    """For damage within a storage file, and for its missing end."""
    return Gap(f"A part of {name} cannot be read"), Gap(f"{name} is cut off")
