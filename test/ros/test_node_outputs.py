"""What the node publishes for a face, and for none."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from ament_index_python import get_package_share_path
from image_samples import encode
from rclpy.qos import ReliabilityPolicy
from ros_rig import CAMERA, SEAT_M, empty, error_deg, frames, portrait, rotation, xyz
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

from face_tracker_ros import FaceTracker
from face_tracker_ros.images import decode
from face_tracker_ros.msg import Face, Quality
from face_tracker_ros.ros.transport import shipped
from face_tracker_ros.synthetic.cabin import with_hand
from face_tracker_ros.synthetic.driver import ArtificialDriver
from face_tracker_ros.synthetic.motion import turned
from face_tracker_ros.synthetic.people import Expression


def test_a_drive_comes_back_as_the_library_tracks_it(node):
    library, errors = FaceTracker(camera=replace(CAMERA, assumed=False)), []
    for frame in frames():
        faces = node.send(frame.image, round(frame.stamp_s * 1e9))
        (face,), (expected,) = (
            faces.faces,
            library.process(frame.image, faces.header.stamp.sec + faces.header.stamp.nanosec * 1e-9),
        )
        assert (faces.header.frame_id, faces.image_width, faces.image_height) == (node.frame, 640, 480)
        assert face.primary and face.has_pose and face.state == Quality.TRACKING
        assert np.allclose(np.reshape(face.landmarks, (238, 2)), expected.landmarks, atol=0.05)
        assert np.allclose(face.confidence, expected.confidence, atol=0.01)
        assert np.allclose(np.reshape(face.points, (238, 3)), expected.points_3d, atol=1e-3)
        assert np.allclose(face.pose.covariance, expected.pose.covariance.ravel(), rtol=0.02, atol=1e-7)
        assert np.allclose(xyz(face.pose.pose.position), frame.translation, atol=0.1)
        errors.append(error_deg(face, frame.rotation))
    assert np.median(errors) < 7


def test_every_output_carries_the_header_and_the_same_pose(node):
    faces = node.send(portrait(), 1_798_765_432_123_456_789)
    face, header = faces.faces[0], faces.header
    assert (header.stamp.sec, header.stamp.nanosec) == (1_798_765_432, 123_456_789)
    assert node.reply(node.poses, header).pose.pose == face.pose.pose
    quality = node.reply(node.qualities, header)
    assert (quality.state, quality.quality) == (Quality.TRACKING, face.quality) and 0 < face.quality <= 1
    head, gaze = node.wait(node.transforms)
    assert (gaze.header, gaze.child_frame_id) == (header, "shared/tracked_gaze")
    assert rotation(gaze.transform.rotation).apply((0, 0, 1)) == pytest.approx((0, 0, -1), abs=0.2)
    assert (head.header, head.child_frame_id) == (header, "shared/tracked_head")
    assert head.transform.rotation == face.pose.pose.orientation
    assert np.array_equal(xyz(head.transform.translation), xyz(face.pose.pose.position))
    turn = head.transform.rotation
    assert np.allclose([turn.x, turn.y, turn.z, turn.w], [0.5, 0.5, -0.5, 0.5], atol=0.08)


def test_nobody_gives_empty_arrays_and_no_pose(node):
    faces = node.hold(empty())
    quality = node.reply(node.qualities, faces.header)
    assert not faces.faces and (quality.state, quality.quality) == (Quality.SEARCHING, 0)
    assert not node.poses and not node.tf


def test_the_fallback_gives_landmarks_and_no_pose(start):
    node = start("-p", "patches:=none")
    faces = node.hold(portrait())
    (face,) = faces.faces
    assert face.state == node.reply(node.qualities, faces.header).state == Quality.FALLBACK
    assert len(face.landmarks) == 476 and not face.has_pose and not face.points
    assert face.right_eye_openness == face.mouth_openness == Face.UNKNOWN
    assert "fallback" in node.diagnosis("fallback", [portrait(), portrait(0.003)]).message
    assert not node.poses and not node.tf


def test_an_image_without_a_frame_gets_one(node):
    assert node.send(portrait(), frame="").header.frame_id == "shared/camera"
    assert node.wait(node.transforms)[0].header.frame_id == "shared/camera"


def test_reset_forgets_the_face(node):
    before = node.hold(portrait()).faces[0].id
    assert node.send(portrait()).faces[0].id == before
    assert node.call(Trigger, "reset").success
    assert node.send(portrait()).faces[0].id != before


def test_markers_and_debug_image_are_what_rviz_is_set_to_show(node):
    displays = yaml.safe_load(shipped("face_tracker.rviz").read_text())["Visualization Manager"]["Displays"]
    topics = {item["Class"].rpartition("/")[2]: item["Topic"]["Value"] for item in displays if "Topic" in item}
    markers, pictures = node.listen(MarkerArray, topics["MarkerArray"], 1), node.listen(Image, topics["Image"], 1)
    node.stream([portrait()], lambda: markers and pictures)
    faces = node.send(portrait())
    drawn = decode(node.reply(pictures, faces.header))
    assert 500 < np.count_nonzero((drawn != portrait()).any(2)) < 30_000
    assert node.wait(lambda: markers[-1].markers[0].header == faces.header)
    clear, points, outline, gaze = markers[-1].markers
    assert clear.action == Marker.DELETEALL and len({(m.ns, m.id) for m in markers[-1].markers}) == 4
    assert gaze.type == Marker.ARROW and xyz(gaze.points[1])[2] < xyz(gaze.points[0])[2] - 0.2
    assert np.allclose([xyz(point) for point in points.points], np.reshape(faces.faces[0].points, (238, 3)), atol=1e-6)
    assert outline.type == Marker.LINE_LIST and len(outline.points) % 2 == 0
    assert all(m.color.a == 1 and m.scale.x > 0 and m.pose.orientation.w == 1 for m in (points, outline))
    node.stream([empty()], lambda: len(markers[-1].markers) == 1)
    for subscription in [item for item in node.node.subscriptions if item.msg_type in (MarkerArray, Image)]:
        node.node.destroy_subscription(subscription)


def test_every_output_is_reliable(node):
    for topic in node.topics():
        offers = node.node.get_publishers_info_by_topic(topic)
        assert {offer.qos_profile.reliability for offer in offers} == {ReliabilityPolicy.RELIABLE}, topic


def test_mounted_angles_are_zero_for_looking_ahead(node):
    assert not node.send(portrait()).faces[0].has_mounted_angles
    assert node.set(mounting="vehicle", mounting_rpy_deg=[0, 0, 160]).successful
    face = node.hold(portrait()).faces[0]
    assert face.has_mounted_angles and np.degrees(face.mounted_yaw - face.yaw) == pytest.approx(-20, abs=1)


def test_openness(node):
    driver, rest = ArtificialDriver(0), node.hold(portrait()).faces[0]
    yawn = driver.render(CAMERA, turned(0, 0, 0), SEAT_M, Expression(1, 1, mouth_open=1))[0]
    yawning = node.hold(yawn, 15).faces[0]
    assert yawning.mouth_openness > rest.mouth_openness + 0.3
    assert 0 <= yawning.left_eye_openness < rest.left_eye_openness - 0.3
    mouth = np.reshape(node.hold(portrait()).faces[0].landmarks, (238, 2))[48:68].mean(0)
    assert node.hold(with_hand(portrait(), mouth + np.array([0, 25]), 110)).faces[0].mouth_openness == Face.UNKNOWN


@pytest.mark.parametrize("module", ["transforms3d", "tf_transformations"])
def test_other_libraries_read_the_same_angles(node, module):
    library = pytest.importorskip(module, reason=f"{module} comes with a ROS installation")
    face = [node.send(frame.image) for frame in frames()[:35]][-1].faces[0]
    q = face.pose.pose.orientation
    if module == "transforms3d":
        from_frontal = library.quaternions.qmult([0.5, -0.5, -0.5, 0.5], [q.w, q.x, q.y, q.z])
        angles = library.euler.quat2euler(from_frontal, "rzyx")
    else:
        from_frontal = library.quaternion_multiply([-0.5, -0.5, 0.5, 0.5], [q.x, q.y, q.z, q.w])
        angles = library.euler_from_quaternion(from_frontal, "rzyx")
    assert face.yaw > 0.3 and np.allclose(angles, [face.yaw, face.pitch, face.roll], atol=1e-5)
    assert rotation(q).apply([1, 0, 0])[0] > 0.3  # The person's left is the image's right.


@pytest.mark.parametrize("encoding", ["bgr8", "rgb8", "bgra8", "mono8", "bayer_rggb8", "bayer_gbrg8", "yuv422"])
def test_cv_bridge_reads_the_same_pixels(encoding):
    bridge = pytest.importorskip("cv_bridge", reason="cv_bridge comes with a ROS installation").CvBridge()
    message = Image(**encode(portrait(), encoding))
    assert np.array_equal(bridge.imgmsg_to_cv2(message, "bgr8"), decode(message, colour=True))


def test_tf_message_has_the_official_type_hash():
    description = Path(get_package_share_path("tf2_msgs"), "msg", "TFMessage.json")
    if not description.exists():
        pytest.skip("Humble has no type hashes")
    from rosbags.typesys import Stores, get_typestore

    official = get_typestore(Stores.ROS2_JAZZY).hash_rihs01("tf2_msgs/msg/TFMessage")
    assert json.loads(description.read_text())["type_hashes"][0]["hash_string"] == official
