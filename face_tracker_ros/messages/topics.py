"""The topics that carry the results. A message is built only while somebody subscribes to it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from face_tracker_ros import Camera, Event, Face, State
from face_tracker_ros.config import MAX_FACES, NodeConfig
from face_tracker_ros.messages.fields import (
    Message,
    fill_attention,
    fill_event,
    fill_face,
    fill_gaze_transform,
    fill_pose,
    fill_transform,
)
from face_tracker_ros.tracking.findings import Findings


def primary_of(faces: Sequence[Face]) -> Face | None:
    return faces[0] if faces and faces[0].primary else None


class Topics:
    """`message_class` looks up a name such as `std_msgs/msg/Header`.

    `advertise` takes such a class, a topic and a depth. It gives an object with the `publish` and the
    `get_subscription_count` of an rclpy publisher, which must not keep a message: each is filled again.
    """

    def __init__(self, message_class: Callable[[str], Any], advertise: Callable[[Any, str, int], Any]) -> None:
        def ours(name: str) -> Any:
            return message_class(f"face_tracker_ros/msg/{name}")

        self._pose_message = message_class("geometry_msgs/msg/PoseWithCovarianceStamped")()
        self._tf_message = message_class("tf2_msgs/msg/TFMessage")()
        self._transforms = [message_class("geometry_msgs/msg/TransformStamped")() for _ in range(2)]
        self._faces_message, self._face_messages = ours("Faces")(), [ours("Face")() for _ in range(MAX_FACES)]
        self._attention_message, self._attention_messages = ours("Attention")(), list[Message]()
        self._quality_message, self._event_message = ours("Quality")(), ours("Event")()
        self._new_attention = ours("FaceAttention")
        self._states = {state: getattr(ours("Quality"), state.name) for state in State}
        self._announced: set[tuple[int, str, int]] = set()
        self.publishers = self._pose, self.tf, self._faces, self._quality, self._attention, self._events = (
            advertise(type(self._pose_message), "~/pose", 10),
            advertise(type(self._tf_message), "/tf", 100),
            advertise(ours("Faces"), "~/faces", 10),
            advertise(ours("Quality"), "~/quality", 10),
            advertise(ours("Attention"), "~/attention", 10),
            advertise(ours("Event"), "~/events", 100),
        )

    def publish_pose(self, header: Message, faces: Sequence[Face], frame_prefix: str, options: NodeConfig) -> None:
        """That of the primary face, and its frames."""
        primary = primary_of(faces)
        if not (primary and primary.pose):
            return
        if self._pose.get_subscription_count():
            self._pose_message.header = header
            fill_pose(self._pose_message.pose, primary.pose)
            self._pose.publish(self._pose_message)
        if self.tf.get_subscription_count():
            head, gaze = self._transforms
            fill_transform(head, header, frame_prefix + options.head_frame, primary.pose)
            if primary.gaze:
                fill_gaze_transform(gaze, header, frame_prefix + options.gaze_frame, primary.pose, primary.gaze)
            self._tf_message.transforms = [head, gaze] if primary.gaze else [head]
            self.tf.publish(self._tf_message)

    def publish_attention(self, header: Message, found: Findings, id_prefix: str) -> None:
        """The events that have ended or begun, and everybody's attention."""
        self.publish_events(header, found.ended, id_prefix, ended=True)
        begun = [event for event in found.ongoing if event[:3] not in self._announced]
        self.publish_events(header, begun, id_prefix, ended=False)
        self._announced = {event[:3] for event in found.ongoing}
        if self._attention.get_subscription_count():
            people: list[tuple[int, Any, Face | None]] = [(face.id, face.attention, face) for face in found.faces]
            people += [(face_id, attention, None) for face_id, attention in found.absent.items()]
            self._attention_messages += [self._new_attention() for _ in people[len(self._attention_messages) :]]
            message = self._attention_message
            message.header, message.faces = header, self._attention_messages[: len(people)]
            for filled, (face_id, attention, face) in zip(message.faces, people, strict=True):
                fill_attention(filled, f"{id_prefix}{face_id}", attention, face)
            self._attention.publish(message)

    def publish_events(self, header: Message, events: Iterable[Event], id_prefix: str, ended: bool) -> None:
        for event in events:
            fill_event(self._event_message, header, f"{id_prefix}{event.face_id}", event, ended)
            self._events.publish(self._event_message)

    def publish_faces(self, header: Message, faces: Sequence[Face], id_prefix: str, camera: Camera) -> None:
        """Every face, and the primary one's quality."""
        if self._faces.get_subscription_count():
            message = self._faces_message
            message.header, message.image_width, message.image_height = header, camera.width, camera.height
            message.faces = self._face_messages[: len(faces)]
            for filled, face in zip(message.faces, faces, strict=True):
                fill_face(filled, f"{id_prefix}{face.id}", face, self._states[face.state])
            self._faces.publish(message)
        if self._quality.get_subscription_count():
            message, primary = self._quality_message, primary_of(faces)
            message.header, message.state = header, self._states[primary.state if primary else State.SEARCHING]
            message.quality = float(primary.quality) if primary else 0.0
            self._quality.publish(message)
