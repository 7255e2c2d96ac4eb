"""Gaze, attention and events, as the node publishes them."""

import numpy as np
import pytest
from rclpy.time import Time
from ros_rig import CAMERA, SEAT_M, noisy, portrait, xyz

from face_tracker_ros.msg import Attention, Event, FaceAttention
from face_tracker_ros.synthetic.driver import ArtificialDriver
from face_tracker_ros.synthetic.motion import turned
from face_tracker_ros.synthetic.people import Expression


@pytest.fixture(scope="module")
def _heard(_shared):
    return _shared.listen(Attention, "face_tracker/attention"), _shared.listen(Event, "face_tracker/events")


@pytest.fixture
def heard(node, _heard):
    node.stream([portrait()], lambda: _heard[0])
    node.settle()
    for received in _heard:
        received.clear()
    return _heard


def play(node, expression, count):
    images = noisy(ArtificialDriver(0).render(CAMERA, turned(), SEAT_M, expression)[0])
    return [node.send(next(images)) for _ in range(count)]


def test_every_image_gives_the_gaze_and_attention_of_each_face(node, heard):
    for left_rad, attending in ((0.0, FaceAttention.ATTENDING), (0.55, FaceAttention.NOT_ATTENDING)):
        faces = play(node, Expression(gaze_left=left_rad), 3)[-1]
        (person,) = node.reply(heard[0], faces.header).faces
        assert (person.id, person.eyes, person.attending) == (faces.faces[0].id, FaceAttention.OPEN, attending)
        assert person.primary and person.in_view and person.has_gaze and 0.03 < person.gaze_error < 0.2
        assert xyz(person.gaze_direction) == pytest.approx((np.sin(left_rad), 0, -np.cos(left_rad)), abs=0.17)
        assert xyz(person.gaze_origin) == pytest.approx(SEAT_M, abs=0.08)


def test_a_closure_is_announced_while_it_lasts_and_ends_when_the_camera_falls_silent(node, heard):
    attention, events = heard
    play(node, Expression(), 5)
    asleep = play(node, Expression(1, 1), 45)
    (begun,) = node.wait(lambda: events)
    assert (begun.id, begun.kind, begun.ended) == (asleep[0].faces[0].id, Event.CLOSURE, False)
    assert begun.duration_s == pytest.approx(0.7, abs=0.05)
    assert abs((Time.from_msg(begun.start) - Time.from_msg(asleep[0].header.stamp)).nanoseconds) <= 2000
    assert node.wait(lambda: len(events) == 2 and not attention[-1].faces)
    assert (events[1].ended, events[1].start, events[1].duration_s) == (True, begun.start, pytest.approx(1.5, abs=0.01))
