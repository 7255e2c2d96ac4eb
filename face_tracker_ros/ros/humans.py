"""The topics and frames of REP-155, as `hri_face_detect` publishes them."""

import cv2
import numpy as np
from hri_msgs.msg import FacialLandmarks, IdsList, NormalizedRegionOfInterest2D
from rclpy.node import Node
from rclpy.publisher import Publisher
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from face_tracker_ros.messages import cdr
from face_tracker_ros.pts import NAMED_POINTS
from face_tracker_ros.ros.endpoints import publisher
from face_tracker_ros.ros.messages import image_message
from face_tracker_ros.ros.result import Result
from face_tracker_ros.tracking.face import Face


class Humans:
    def __init__(self, node: Node, tf: Publisher) -> None:
        self._node, self._tf = node, tf
        self._tracked = publisher(node, IdsList, "/humans/faces/tracked")
        self._ids = IdsList()
        self._faces: dict[str, _FaceTopics] = {}

    def publish(self, result: Result, crop_px: int) -> None:
        present = {result.id_of(face): face for face in result.faces}
        self._keep(result.header, list(present))
        for face_id, face in present.items():
            self._faces[face_id].publish(result, face, crop_px)
        if self._tf.get_subscription_count():
            frames = [frame for key, face in present.items() for frame in _frames(result.plain_header, key, face)]
            if frames:
                self._tf.publish(cdr.tf_message(frames))

    def clear(self) -> None:
        """Tell consumers that the faces have gone, when no image will."""
        if self._faces:
            self._keep(self._ids.header, [])

    def close(self) -> None:
        self.clear()
        self._node.destroy_publisher(self._tracked)

    def _keep(self, header: Header, ids: list[str]) -> None:
        for gone in self._faces.keys() - ids:
            self._faces.pop(gone).close()
        for new in ids - self._faces.keys():
            self._faces[new] = _FaceTopics(self._node, new)
        self._ids.header, self._ids.ids = header, ids
        self._tracked.publish(self._ids)


class _FaceTopics:
    def __init__(self, node: Node, face_id: str) -> None:
        self._node = node
        self._roi = publisher(node, NormalizedRegionOfInterest2D, f"/humans/faces/{face_id}/roi", 1)
        self._landmarks = publisher(node, FacialLandmarks, f"/humans/faces/{face_id}/landmarks", 1)
        self._cropped = publisher(node, Image, f"/humans/faces/{face_id}/cropped", 1)
        self._aligned = publisher(node, Image, f"/humans/faces/{face_id}/aligned", 1)
        self._points = FacialLandmarks()

    def publish(self, result: Result, face: Face, crop_px: int) -> None:
        header = result.header
        if self._roi.get_subscription_count():
            points = _normalised(face.landmarks, result)
            (left, top), (right, bottom) = points.min(0).tolist(), points.max(0).tolist()
            box = {"xmin": left, "ymin": top, "xmax": right, "ymax": bottom}
            self._roi.publish(NormalizedRegionOfInterest2D(header=header, c=float(face.quality), **box))
        if self._landmarks.get_subscription_count():
            message = self._points
            message.header, message.width, message.height = header, result.camera.width, result.camera.height
            rows = np.column_stack([_normalised(face.landmarks, result), face.confidence])[:NAMED_POINTS]
            for point, row in zip(message.landmarks, rows.tolist(), strict=True):
                point.x, point.y, point.c = row
            self._landmarks.publish(message)
        for topic, level in ((self._cropped, False), (self._aligned, True)):
            if topic.get_subscription_count():
                topic.publish(image_message(header, crop(result.colour, face.landmarks, crop_px, level)))

    def close(self) -> None:
        for topic in (self._roi, self._landmarks, self._cropped, self._aligned):
            self._node.destroy_publisher(topic)


def _frames(header: cdr.Header, face_id: str, face: Face) -> list[cdr.Transform]:
    if face.pose is None:
        return []
    turn, gaze, name = face.pose.matrix, face.gaze, f"face_{face_id}"
    if gaze:
        gaze = gaze._replace(direction=gaze.direction @ turn, origin=(gaze.origin - face.pose.translation) @ turn)
    return [
        cdr.Transform(header, name, cdr.placement(face.pose)),
        cdr.Transform(header._replace(frame_id=name), f"gaze_{face_id}", cdr.gaze_placement(cdr.UNMOVED, gaze)),
    ]


def crop(image: np.ndarray, landmarks: np.ndarray, side_px: int, level: bool) -> np.ndarray:
    """The square around the landmarks, black outside the image. With `level`, turned until the eyes are level."""
    dx, dy = landmarks[42:48].mean(0) - landmarks[36:42].mean(0)
    angle = np.arctan2(dy, dx) if level else 0.0
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    turned = landmarks @ turn.T
    low, high = turned.min(0), turned.max(0)
    span = max((high - low).max(), 1.0)
    size = side_px * int(np.clip(round(span / side_px), 1, 8))  # warpAffine does not average; resize then does.
    scale = size / span
    matrix = np.column_stack([scale * turn, (size - 1) / 2 - scale * (low + high) / 2])
    return cv2.resize(cv2.warpAffine(image, matrix, (size, size)), (side_px, side_px), interpolation=cv2.INTER_AREA)


def _normalised(pixels: np.ndarray, result: Result) -> np.ndarray:
    """0 and 1 are the image's outer edges."""
    return ((pixels + 0.5) / (result.camera.width, result.camera.height)).clip(0, 1)
