"""Bags that loop, jump, pause and play fast, and cameras with no clock."""

import numpy as np
import pytest
from ros_rig import PERIOD_NS, error_deg, frames, noisy, portrait
from rosgraph_msgs.msg import Clock

from face_tracker_ros.demo.replay import header

STAMPS = {
    "zero": lambda index: 0,
    "repeated": lambda index: 10**9 + index // 3 * 3 * PERIOD_NS,
    "looping": lambda index: 10**9 + index % 15 * PERIOD_NS,
    "jumping": lambda index: 10**9 + index * PERIOD_NS + index // 15 * 15 * 10**8,
    "backwards": lambda index: 10**12 - index * PERIOD_NS,
}


@pytest.mark.parametrize("stamps", STAMPS)
def test_tracking_goes_on(node, stamps):
    errors, ids = [], set()
    for index, frame in enumerate(frames()[:45]):
        (face,) = node.send(frame.image, STAMPS[stamps](index)).faces
        errors.append(error_deg(face, frame.rotation))
        ids.add(face.id)
    assert np.median(errors) < 7 and max(errors) < 15 and len(ids) == 1


@pytest.mark.parametrize("jump_s", [-60, 60])
def test_no_filter_carries_the_pose_across_a_jump(node, jump_s):
    node.send(frames()[0].image, 100 * 10**9)
    for frame in frames()[1:45]:
        node.send(frame.image)
    after = node.send(frames()[0].image, node.stamp_ns + jump_s * 10**9).faces[0]
    assert frames()[44].rotation[0, 0] > 0.5 and abs(np.degrees(after.yaw)) < 4


def test_a_silent_camera_ends_the_track_only_after_memory_s(node):
    assert node.set(memory_s=600.0).successful
    before = node.hold(portrait()).faces[0].id
    node.diagnosis("no images")
    assert node.send(portrait()).faces[0].id == before
    assert node.set(memory_s=1.0).successful
    node.diagnosis("no images")
    assert node.send(portrait()).faces[0].id != before


def test_a_bag_played_faster_than_the_node_ends_on_the_right_pose(node):
    node.send(frames()[0].image)
    last = [node.publish(frame.image) for frame in frames()[:45]][-1]
    node.reply(node.faces, last)
    assert error_deg(node.hold(frames()[44].image, 10).faces[0], frames()[44].rotation) < 12


def test_sim_time_that_stands_still_or_goes_back(start):
    node = start("-p", "use_sim_time:=true")
    node.diagnosis("tracking", noisy(portrait()))
    assert node.diagnostics[-1].header.stamp.sec == 0
    clock = node.node.create_publisher(Clock, "/clock", 1)
    for second in (500, 20):

        def reached(second=second):
            clock.publish(Clock(clock=header(second * 10**9).stamp))
            return node.diagnostics[-1].header.stamp.sec == second

        assert node.wait(reached)
        assert node.send(portrait(), second * 10**9).faces[0].has_pose
