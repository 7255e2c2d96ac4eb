"""A camera and a consumer around the real node, and the scenes that they play."""

import itertools
import tempfile
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseWithCovarianceStamped
from lifecycle_msgs.srv import GetState
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.parameter import Parameter, parameter_value_to_python
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from face_tracker_ros import Camera, Config
from face_tracker_ros.demo import replay
from face_tracker_ros.msg import Faces, Quality
from face_tracker_ros.ros.messages import image_message
from face_tracker_ros.synthetic.cabin import cabin
from face_tracker_ros.synthetic.driver import ArtificialDriver, drive
from face_tracker_ros.synthetic.motion import turned

CAMERA = Camera.default(640, 480, 50)
"""Narrower than the default view, so that the distance shows whether the calibration was used."""
SEAT_M = np.array([0.0, -0.02, 0.7])
PERIOD_NS = 33_333_333


@cache
def frames():
    return list(drive(0, 60, CAMERA))


@cache
def portrait(x=0.0, z=0.7, person=0, beside=None):
    """A face that looks at the camera's plane. `beside` holds the same arguments for somebody behind it."""
    background = portrait(*beside) if beside else None
    place = np.array([x, SEAT_M[1], z])
    return ArtificialDriver(person).render(CAMERA, turned(0, 0, 0), place, background=background)[0]


def empty():
    return cabin(CAMERA)


def noisy(image):
    """An endless stream of the image as a working sensor gives it."""
    rng = np.random.default_rng(0)
    return itertools.cycle([cv2.add(image, rng.integers(0, 5, image.shape, np.uint8)) for _ in range(3)])


def jpeg(image):
    return CompressedImage(format="bgr8; jpeg compressed bgr8", data=cv2.imencode(".jpg", image)[1].tobytes())


def xyz(point):
    return np.array([point.x, point.y, point.z])


def rotation(quaternion):
    return Rotation.from_quat([quaternion.x, quaternion.y, quaternion.z, quaternion.w])


def error_deg(face, matrix):
    return np.degrees((rotation(face.pose.pose.orientation).inv() * Rotation.from_matrix(matrix)).magnitude())


def distance_m(faces):
    return faces.faces[0].pose.pose.position.z


@contextmanager
def rig(*arguments, namespace="", prefix=(), process_options=None, connect=True, **camera):
    command = [*prefix, *replay.node_command("-r", f"__ns:=/{namespace}", *map(str, arguments))]
    with tempfile.NamedTemporaryFile() as log:
        with (
            replay.running(command, stdout=log, stderr=log, **process_options or {}) as process,
            closing(Rig(namespace, process, Path(log.name))) as started,
        ):
            if connect:
                started.plug(**camera)
            yield started
        assert process.returncode == 0 and "Traceback" not in started.log(), started.log()
        assert "internal error" not in started.log()


class Rig(replay.Peer):
    def __init__(self, namespace, process, log):
        super().__init__("rig", namespace)
        self.process, self.log = process, log.read_text
        self.name = f"{namespace}/face_tracker".lstrip("/")
        self.frame = f"{namespace}_optical"
        self.stamp_ns = 1_700_000_000 * 10**9
        self.images = self.infos = None
        self.faces = self.listen(Faces, "face_tracker/faces")
        self.qualities = self.listen(Quality, "face_tracker/quality")
        self.poses = self.listen(PoseWithCovarianceStamped, "face_tracker/pose")
        self.tf = self.listen(TFMessage, "/tf")
        self.diagnostics = self.listen(DiagnosticArray, "/diagnostics")
        self._clients = {}

    def plug(self, topic="image", kind=Image, qos=1, info_topic="camera_info"):
        """Start a camera, in place of the last one, and wait for the node's answer."""
        self.unplug()
        self.images = self.node.create_publisher(kind, topic, qos)
        self.infos = info_topic and self.node.create_publisher(CameraInfo, info_topic, qos)
        self.info = replay.camera_info(CAMERA, self.frame)
        self.clear()
        self.stream([portrait()], lambda: self.faces and self.qualities and self.statuses())
        self.settle()

    def unplug(self):
        for publisher in filter(None, (self.images, self.infos)):
            self.node.destroy_publisher(publisher)
        self.images = self.infos = None

    def restore(self):
        self.info = replay.camera_info(CAMERA, self.frame)
        live = {name: declared.default for name, declared in Config.declared().items() if declared.live}
        assert self.set(head_frame="tracked_head", **live).successful
        self.stream([portrait()], lambda: self.poses and self.tf and self.faces)
        self.settle()

    def settle(self):
        """Let the node finish what it has, and forget it."""
        self.wait(lambda: False, 0.1)
        assert self.call(Trigger, "reset").success
        self.wait(lambda: False, 0.02)
        self.clear()

    def clear(self):
        for received in (self.faces, self.qualities, self.poses, self.tf, self.diagnostics):
            received.clear()

    def publish(self, image, stamp_ns=None, frame=None):
        self.stamp_ns = self.stamp_ns + PERIOD_NS if stamp_ns is None else stamp_ns
        header = replay.header(self.stamp_ns, self.frame if frame is None else frame)
        if isinstance(image, np.ndarray):
            image = image_message(header, image) if self.images.msg_type is Image else jpeg(image)
        image.header = header
        if self.infos:
            self.infos.publish(self.info)
        self.images.publish(image)
        return header

    def send(self, image, stamp_ns=None, frame=None):
        """The node's faces in this image."""
        self.faces.clear()
        stamp = self.publish(image, stamp_ns, frame).stamp
        assert self.wait(lambda: self.faces and self.faces[-1].header.stamp == stamp), self.log()
        return self.faces[-1]

    def hold(self, image, count=8):
        return [self.send(image) for _ in range(count)][-1]

    def stream(self, images, done, burst=1):
        """Publish at about 20 Hz, each image `burst` times, until `done`, whose result this is."""
        for image in itertools.islice(itertools.cycle(images), 1200):
            assert self.process.poll() is None, self.log()
            for _ in range(burst):
                self.publish(image)
            if result := self.wait(done, 0.05):
                return result
        raise AssertionError(f"It never happened. The node's log:\n{self.log()}")

    def reply(self, received, header):
        """The message of a topic that carries this header."""
        found = self.wait(lambda: [message for message in received if message.header == header])
        assert found, self.log()
        return found[-1]

    def transforms(self):
        return [transform for message in self.tf for transform in message.transforms]

    def statuses(self):
        return [status for array in self.diagnostics for status in array.status if status.name.startswith(self.name)]

    def diagnosis(self, words, images=None, burst=1):
        """The status that says `words`. It must be among the next three, which come a second apart."""

        def said():
            return [status for status in self.statuses() if words in status.message] or len(self.statuses()) >= 3

        self.call(GetParameters, "get_parameters")  # Takes in whatever was already on its way.
        self.diagnostics.clear()
        found = self.wait(said) if images is None else self.stream(images, said, burst)
        assert isinstance(found, list), [status.message for status in self.statuses()]
        return found[0]

    def _await_discovery(self):
        """A reply is lost if the node has not yet discovered the client, and not every request can be repeated.

        Endpoints are announced in order, so a reply to a later client shows that the earlier ones are known.
        """
        probe = self.node.create_client(GetState, "face_tracker/get_state")
        assert probe.wait_for_service(60), self.log()
        assert any(self.wait(probe.call_async(GetState.Request()).done, 1) for _ in range(60)), self.log()
        self.node.destroy_client(probe)

    def call(self, kind, name, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, f"face_tracker/{name}")
            self._await_discovery()
        assert self._clients[name].wait_for_service(60), self.log()
        future = self._clients[name].call_async(kind.Request(**fields))
        assert self.wait(future.done), self.log()
        return future.result()

    def set(self, **values):
        given = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        return self.call(SetParametersAtomically, "set_parameters_atomically", parameters=given).result

    def get(self, name):
        value = parameter_value_to_python(self.call(GetParameters, "get_parameters", names=[name]).values[0])
        return value if isinstance(value, bool | int | float | str) else list(value)

    def topics(self):
        """Those that the node publishes."""
        namespace, _, name = f"/{self.name}".rpartition("/")
        return {topic for topic, _ in self.node.get_publisher_names_and_types_by_node(name, namespace or "/")}
