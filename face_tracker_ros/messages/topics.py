"""The topics that carry the results. A message is built only while somebody subscribes to it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from face_tracker_ros import Camera, Event, Face
from face_tracker_ros.config import NodeConfig
from face_tracker_ros.messages import cdr
from face_tracker_ros.messages.cdr import Header, Transform
from face_tracker_ros.tracking.findings import Findings


def primary_of(faces: Sequence[Face]) -> Face | None:
    return faces[0] if faces and faces[0].primary else None


class Topics:
    """`advertise` takes a type's name, a topic and a depth.

    It gives an object with the `publish` and the `get_subscription_count` of an rclpy publisher.
    """

    def __init__(self, advertise: Callable[[str, str, int], Any]) -> None:
        self._announced: set[tuple[int, str, int]] = set()
        self.publishers = self._pose, self.tf, self._faces, self._quality, self._attention, self._events = (
            advertise("geometry_msgs/msg/PoseWithCovarianceStamped", "~/pose", 10),
            advertise("tf2_msgs/msg/TFMessage", "/tf", 100),
            advertise("face_tracker_ros/msg/Faces", "~/faces", 10),
            advertise("face_tracker_ros/msg/Quality", "~/quality", 10),
            advertise("face_tracker_ros/msg/Attention", "~/attention", 10),
            advertise("face_tracker_ros/msg/Event", "~/events", 100),
        )

    def publish_pose(self, header: Header, faces: Sequence[Face], frame_prefix: str, options: NodeConfig) -> None:
        """That of the primary face, and its frames."""
        primary = primary_of(faces)
        if not (primary and primary.pose):
            return
        if self._pose.get_subscription_count():
            self._pose.publish(cdr.pose_message(header, primary.pose))
        if self.tf.get_subscription_count():
            head, gaze = cdr.placement(primary.pose), primary.gaze
            frames = [Transform(header, frame_prefix + options.head_frame, head)]
            if gaze:
                frames.append(Transform(header, frame_prefix + options.gaze_frame, cdr.gaze_placement(head, gaze)))
            self.tf.publish(cdr.tf_message(frames))

    def publish_attention(self, header: Header, found: Findings, id_prefix: str) -> None:
        """The events that have ended or begun, and everybody's attention."""
        self.publish_events(header, found.ended, id_prefix, ended=True)
        begun = [event for event in found.ongoing if event[:3] not in self._announced]
        self.publish_events(header, begun, id_prefix, ended=False)
        self._announced = {event[:3] for event in found.ongoing}
        if self._attention.get_subscription_count():
            self._attention.publish(cdr.attention_message(header, found.faces, found.absent, id_prefix))

    def publish_events(self, header: Header, events: Iterable[Event], id_prefix: str, ended: bool) -> None:
        for event in events:
            self._events.publish(cdr.event_message(header, event, ended, id_prefix))

    def publish_faces(self, header: Header, faces: Sequence[Face], id_prefix: str, camera: Camera) -> None:
        """Every face, and the primary one's quality."""
        if self._faces.get_subscription_count():
            self._faces.publish(cdr.faces_message(header, camera, faces, id_prefix))
        if self._quality.get_subscription_count():
            self._quality.publish(cdr.quality_message(header, primary_of(faces)))
