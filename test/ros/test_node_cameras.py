"""Any camera: encodings, calibrations, transports, and ones that come and go."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from image_samples import ENCODINGS, encode
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from ros_rig import CAMERA, SEAT_M, distance_m, error_deg, noisy, portrait, xyz
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest

from face_tracker_ros import Camera
from face_tracker_ros.demo.replay import camera_info
from face_tracker_ros.synthetic.driver import ArtificialDriver
from face_tracker_ros.synthetic.motion import turned

UNCALIBRATED = Camera.default(640, 480).fx / CAMERA.fx
"""The distance under the default view, as a share of the calibrated one."""


@pytest.fixture(scope="module")
def reference(_shared):
    _shared.restore()
    return _shared.hold(portrait()).faces[0]


def position(faces):
    return xyz(faces.faces[0].pose.pose.position)


def test_every_encoding_gives_the_same_face(reference, node):
    node.hold(portrait())
    for index, encoding in enumerate(ENCODINGS):
        fields = encode(
            portrait(), encoding, padding=index % 3 * 2, big_endian=index % 4 > 1, bits=(10, 12, 16)[index % 3]
        )
        (face,) = node.send(Image(**fields)).faces
        assert np.median(np.abs(np.subtract(face.landmarks, reference.landmarks))) < 1.5, encoding


def test_a_broken_message_is_named_and_the_next_is_tracked(node):
    first, good = node.send(portrait()).faces[0].id, encode(portrait(), "mono8")
    broken = {
        "'32FC1' is a depth image": {"encoding": "32FC1"},
        "'mjpeg' is not supported": {"encoding": "mjpeg"},
        "cut short": {"data": b"\0" * 100},
        "from 1 to 8192": {"width": 100_000, "height": 100_000, "step": 100_000},
    }
    for words, change in broken.items():
        node.publish(Image(**good | change))
        assert node.wait(lambda words=words: words in node.log())
        assert node.send(portrait()).faces[0].id == first


def changed(info, **fields):
    for name, value in fields.items():
        setattr(info, name, value)
    return info


@pytest.mark.parametrize(
    ("fields", "window", "shrink"),
    [
        ({"binning_x": 2, "binning_y": 2}, np.s_[:], 2),
        ({}, np.s_[:], 2),
        ({"roi": RegionOfInterest(x_offset=160, y_offset=40, width=440, height=400)}, np.s_[40:440, 160:600], 1),
        (
            {"binning_x": 2, "binning_y": 2, "roi": RegionOfInterest(x_offset=160, y_offset=40, width=440, height=400)},
            np.s_[40:440, 160:600],
            2,
        ),
    ],
    ids=["binning", "another size", "roi", "both"],
)
def test_binning_and_roi_keep_the_position(reference, node, fields, window, shrink):
    changed(node.info, **fields)
    image = cv2.resize(portrait()[window], None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    assert np.allclose(position(node.hold(image, 12)), xyz(reference.pose.pose.position), atol=[0.005, 0.005, 0.04])


@pytest.mark.parametrize(
    "lens",
    [
        Camera(640, 480, 380, 380, 325, 236, (-0.25, 0.06, 0.001, -0.001)),
        Camera(640, 480, 380, 380, 325, 236, (0.4, 0.02, 0.0, 0.0, 0.0, 0.7, 0.1, 0.002)),
        Camera(640, 480, 300, 300, 325, 236, (-0.02, 0.004), fisheye=True),
    ],
    ids=["plumb_bob", "rational_polynomial", "equidistant"],
)
def test_a_face_at_the_edge_of_a_wide_lens_has_its_true_pose(node, lens):
    node.info, place, rotation = camera_info(lens), np.array([-0.26, 0.0, 0.4]), turned(20, 0, 0)
    node.send(np.zeros((480, 640), np.uint8))
    node.settle()
    faces = node.hold(ArtificialDriver(0).render(lens, rotation, place)[0], 12)
    assert error_deg(faces.faces[0], rotation) < 9 and np.linalg.norm(position(faces) - place) < 0.06


@pytest.mark.parametrize("roll_deg", [90, 180, 270])
def test_a_camera_on_its_side_or_upside_down(node, roll_deg):
    rotation = Rotation.from_euler("z", roll_deg, degrees=True).as_matrix() @ turned(0, 0, 0)
    faces = node.hold(ArtificialDriver(0).render(CAMERA, rotation, SEAT_M)[0], 12)
    assert error_deg(faces.faces[0], rotation) < 9


def test_rectified_images_use_the_projection_matrix(start):
    node = start("-r", "image:=/left/image_rect_color", topic="/left/image_rect_color", info_topic="/left/camera_info")
    expected = distance_m(node.hold(portrait()))
    assert expected == pytest.approx(SEAT_M[2], rel=0.12)
    changed(node.info, k=[300.0, 0.0, 320.0, 0.0, 300.0, 240.0, 0.0, 0.0, 1.0], d=[-0.3, 0.1, 0.0, 0.0, 0.0])
    assert distance_m(node.hold(portrait())) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize(
    ("info", "words"),
    [
        (CameraInfo(), "all zeros"),
        (camera_info(Camera.default(1280, 720)), "another shape"),
        (changed(camera_info(CAMERA), distortion_model="thin_prism", d=[0.1]), "'thin_prism'"),
    ],
    ids=["zeros", "shape", "model"],
)
def test_an_unusable_calibration_gives_the_default_view(reference, node, info, words):
    node.info = info
    assert words in node.diagnosis("no calibration", noisy(portrait())).message
    assert distance_m(node.send(portrait())) == pytest.approx(UNCALIBRATED * reference.pose.pose.position.z, rel=0.05)


def test_a_calibration_that_comes_late_and_once(start):
    node = start(info_topic=None)
    assert "/camera_info" in node.diagnosis("no calibration", noisy(portrait())).message
    before = node.send(portrait())
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    node.node.create_publisher(CameraInfo, "camera_info", latched).publish(node.info)
    node.stream(noisy(portrait()), lambda: node.statuses()[-1].message == "tracking")
    after = node.hold(portrait())
    assert distance_m(before) == pytest.approx(UNCALIBRATED * distance_m(after), rel=0.05)
    assert before.faces[0].id == after.faces[0].id


def test_a_swapped_camera_does_not_get_the_first_ones_calibration(reference, node):
    calibrated_m = reference.pose.pose.position.z
    own, node.frame = node.frame, "spare_optical"
    try:
        assert "now come from 'spare_optical'" in node.diagnosis("no calibration", noisy(portrait())).message
        assert distance_m(node.hold(portrait())) == pytest.approx(UNCALIBRATED * calibrated_m, rel=0.05)
        node.info = camera_info(CAMERA, "a_frame_of_its_own")
        assert distance_m(node.hold(portrait())) == pytest.approx(calibrated_m, rel=0.05)
    finally:
        node.frame = own


def test_a_glint_does_not_blind_a_16_bit_camera(node):
    fields = encode(portrait(), "mono16", bits=10)
    for index in range(20):
        pixels = np.frombuffer(fields["data"], np.uint16).reshape(480, 640).copy()
        pixels[5, 5] = 65535
        pixels[:90, 100:190] = 60000 if index % 5 == 4 else 0
        assert node.send(Image(**fields | {"data": pixels.tobytes()})).faces[0].has_pose


def test_a_calibration_file_takes_the_place_of_camera_info(reference, start, tmp_path):
    file = tmp_path / "camera.yaml"
    matrix = [CAMERA.fx, 0, CAMERA.cx, 0, CAMERA.fy, CAMERA.cy, 0, 0, 1]
    file.write_text(f"\ufeffimage_width: 640\r\nimage_height: 480\r\ncamera_matrix:\r\n  data: {matrix}\r\n", "utf-8")
    node = start("-p", f"calibration_file:={file}", info_topic=None)
    assert distance_m(node.hold(portrait())) == pytest.approx(reference.pose.pose.position.z, rel=0.02)


def test_cameras_of_any_qos_and_type_may_come_and_go(start):
    node = start(connect=False)
    assert "nobody publishes" in node.diagnosis("no images on /image").message
    for options, reliability in [
        ({"qos": qos_profile_sensor_data}, "best effort"),
        ({}, "reliable"),
        ({"kind": CompressedImage, "qos": qos_profile_sensor_data}, "best effort"),
        ({"kind": CompressedImage, "topic": "image/compressed"}, "reliable"),
        ({}, "reliable"),
    ]:
        node.plug(**options)
        node.stream([portrait()], lambda: node.poses and node.statuses())
        values = {item.key: item.value for item in node.statuses()[-1].values}
        assert (values["image topic"], values["reliability"]) == ("/" + options.get("topic", "image"), reliability)


@pytest.mark.parametrize("publishers", [1, 2], ids=["counted by sequence number", "counted by stamp"])
def test_a_stalled_node_drops_old_frames(node, publishers):
    def dropped():
        return int({item.key: item.value for item in node.diagnosis("", [portrait()]).values}["dropped frames"])

    idle = [node.node.create_publisher(Image, "image", 1) for _ in range(1, publishers)]
    dropped()  # Time for the node to see the second publisher.
    before = dropped()
    node.send(portrait())
    node.process.send_signal(signal.SIGSTOP)
    try:
        os.waitid(os.P_PID, node.process.pid, os.WSTOPPED)
        node.faces.clear()
        last = [node.publish(portrait()) for _ in range(20)][-1]
    finally:
        node.process.send_signal(signal.SIGCONT)
    node.reply(node.faces, last)
    assert len(node.faces) <= 10
    assert 10 <= dropped() - before < 40
    for publisher in idle:
        node.node.destroy_publisher(publisher)


HOSTS = """
mount -t tmpfs none /run && ip netns add tracker && ip link add near type veth peer name far netns tracker || exit 77
set -e
ip address add 10.9.0.1/24 dev near && ip link set near up && ip link set lo up && ip route add default dev near
ip netns exec tracker sh -ec 'ip address add 10.9.0.2/24 dev far; ip link set far up; ip link set lo up
    ip route add default dev far'
exec "$@"
"""
CAMERA_HOST = """
from pathlib import Path
from ros_rig import CompressedImage, error_deg, frames, rig
own_memory = 'mount -t tmpfs none /dev/shm && exec "$@"'
far = ["ip", "netns", "exec", "tracker", "sh", "-c", own_memory, "-"]
with rig("-r", "image:=/camera/image_raw/compressed", prefix=far, kind=CompressedImage,
         topic="/camera/image_raw/compressed", info_topic="/camera/camera_info") as node:
    print(max(error_deg(node.send(frame.image).faces[0], frame.rotation) for frame in frames()[:20]))
print(next(line for line in Path("/proc/net/dev").read_text().splitlines() if "near" in line).split()[9])
"""


def test_a_camera_on_another_host():
    """Two network namespaces, joined to each other and to nothing else."""
    private = ["unshare", "--map-root-user", "--net", "--mount"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("This machine does not allow network namespaces")
    environment = {name: value for name, value in os.environ.items() if "LOCALHOST" not in name + value}
    command = [*private, "sh", "-c", HOSTS, "-", sys.executable, "-c", CAMERA_HOST]
    result = subprocess.run(command, env=environment, cwd=Path(__file__).parent, capture_output=True, text=True)
    if result.returncode == 77:
        pytest.skip(f"This machine cannot join two network namespaces: {result.stderr}")
    assert result.returncode == 0, result.stderr
    worst_deg, sent_bytes = map(float, result.stdout.split())
    assert worst_deg < 12 and sent_bytes > 20 * 10_000
