"""Publishers and subscriptions that need no QoS setting and cost the executor little."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from face_tracker_ros.ros.receiving import Receiver, take


class Unwatched(ReentrantCallbackGroup):
    """The executor leaves this group's members out of its wait set, which it builds anew twice for every message."""

    def can_execute(self, entity: Any) -> bool:
        return False


def publisher(node: Node, message_type: type, topic: str, depth: int = 10) -> Publisher:
    """A reliable one, which suits every subscriber: nobody needs to watch for its QoS events."""
    return node.create_publisher(message_type, topic, depth, callback_group=Unwatched())


def _ignore(message: bytes) -> None:
    pass


class Offer(NamedTuple):
    """How a topic is published."""

    topic: str
    message_type: type
    reliable: bool = True
    latched: bool = False


class Input:
    """A subscription that follows its publishers: to the first of `topics` that has any, in their type and QoS.

    Best effort loses most large images, and a reliable subscriber gets nothing from a best-effort camera.
    Only the newest message is kept, so a slow machine drops frames and no queue grows. Without a `callback`
    the executor never wakes for the topic, and `take` reads it.
    """

    def __init__(
        self, node: Node, topics: Sequence[str], types: Sequence[type], callback: Receiver | None = None
    ) -> None:
        self._node, self._topics, self._callback = node, topics, callback
        self._types: Mapping[str, type] = {f"sensor_msgs/msg/{kind.__name__}": kind for kind in types}
        self.offer = Offer(topics[0], types[0])
        self.publishers = 0
        self._subscription = self._subscribe()
        self.follow()

    def follow(self) -> None:
        for topic in self._topics:
            found = [info for info in self._node.get_publishers_info_by_topic(topic) if info.topic_type in self._types]
            if found:
                break
        self.publishers = len(found)
        if not found:
            return
        profiles = [info.qos_profile for info in found]
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in profiles)
        latched = reliable and all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in profiles)
        offer = Offer(topic, self._types[min(info.topic_type for info in found)], reliable, latched)
        if offer != self.offer:
            self.close()
            self.offer = offer
            self._subscription = self._subscribe()

    def take(self) -> bytes | None:
        """The newest message, still serialised, if one has come."""
        taken = take(self._subscription)
        return taken[0] if taken else None

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _subscribe(self) -> Subscription:
        topic, message_type, reliable, latched = self.offer
        qos = QoSProfile(
            depth=1,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        callback: Any = self._callback if self._callback else _ignore
        group = None if self._callback else Unwatched()
        subscription: Any = self._node.create_subscription(
            message_type, topic, callback, qos, callback_group=group, raw=True
        )
        for handler in subscription.event_handlers:  # They warn of the very mismatch that `follow` mends.
            handler.callback_group = Unwatched()
        return subscription
