"""/diagnostics tells every condition apart within three reports."""

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus as Status
from rclpy.qos import qos_profile_sensor_data
from ros_rig import empty, noisy, portrait
from sensor_msgs.msg import Image


@pytest.mark.parametrize(
    ("images", "level", "message"),
    [
        (lambda: noisy(portrait()), Status.OK, "tracking"),
        (lambda: noisy(empty()), Status.OK, "no face"),
        (lambda: noisy(empty() // 16), Status.WARN, "dark camera: the image is almost black; no face"),
        (
            lambda: noisy(cv2.resize(np.uint8([[60, 90], [120, 140]]), (640, 480))),
            Status.WARN,
            "covered camera: the image has no detail; no face",
        ),
        (lambda: [portrait()], Status.WARN, "frozen camera: the images do not change; tracking"),
        (
            lambda: [Image(encoding="32FC1")],
            Status.ERROR,
            "undecodable images on /shared/image: '32FC1' is a depth image; use the camera's colour or infrared topic",
        ),
        (lambda: None, Status.ERROR, "no images on /shared/image: it has a publisher, which sends nothing"),
    ],
    ids=["tracking", "no face", "dark", "covered", "frozen", "undecodable", "silent"],
)
def test_each_condition_has_its_message(node, images, level, message):
    node.stream(noisy(portrait()), lambda: node.statuses() and node.statuses()[-1].message == "tracking")
    status = node.diagnosis(message, images())
    assert (status.level, status.message, status.name) == (level, message, "shared/face_tracker: status")


def test_rate_and_latency_are_reported(node):
    node.diagnosis("tracking", noisy(portrait()))
    values = {item.key: item.value for item in node.diagnosis("tracking", noisy(portrait())).values}
    assert 0 < float(values["rate (Hz)"]) < 25 and float(values["latency (ms)"]) > 0
    assert values["faces"] == "1" and int(values["frames"]) > 0


def test_a_wrong_topic_is_never_ok_and_the_right_one_is_suggested(start):
    node = start("-r", "image:=/camera/image", connect=False)
    node.node.create_publisher(Image, "/camera/image_raw", 1)
    assert node.wait(lambda: node.statuses() and "/camera/image_raw" in node.statuses()[-1].message)
    for status in node.statuses():
        assert status.level == Status.ERROR and status.message.startswith("no images on /camera/image: nobody")


@pytest.mark.parametrize(("scene", "message"), [(portrait, "tracking"), (empty, "no face")])
def test_a_pulsed_lamp_is_no_fault(node, scene, message):
    lit, dark = noisy(scene()), noisy(scene() // 50)
    pulsed = [next(frames) for _ in range(3) for frames in (lit, dark)]
    node.diagnosis(message, pulsed)
    node.diagnostics.clear()
    node.stream(pulsed, lambda: len(node.statuses()) >= 4)
    assert {(status.level, status.message) for status in node.statuses()} == {(Status.OK, message)}


def test_frames_that_best_effort_loses_are_reported(start):
    """Bursts overrun the node's queue. Whether a large image gets lost would depend on the machine's buffers."""
    node = start(qos=qos_profile_sensor_data)
    status = node.diagnosis("best effort loses them", [empty()[:48, :64]], burst=100)
    assert status.level == Status.WARN and "large_images.xml" in status.message
