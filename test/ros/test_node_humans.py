"""Several people, several cameras, and REP-155."""

import re

import cv2
import numpy as np
import pytest
from ros_rig import CAMERA, SEAT_M, empty, portrait, rotation, xyz
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image

from face_tracker_ros.images import decode
from face_tracker_ros.ros.transport import shipped
from face_tracker_ros.synthetic.driver import ArtificialDriver
from face_tracker_ros.synthetic.motion import turned

hri = pytest.importorskip("hri_msgs.msg", reason="hri_msgs is not installed; rosdep installs it")

ROBOT = ("--params-file", shipped("robot.yaml"))
GLOBAL = {"/tf", "/diagnostics", "/rosout", "/parameter_events", "/humans/faces/tracked"}


def places(faces):
    return {face.id: face.pose.pose.position.x for face in faces.faces if face.has_pose}


def test_ids_and_the_primary_face_survive_crossing_paths(node):
    assert node.set(max_faces=2).successful
    scenes = [portrait(x, 0.7, 0, (-1.3 * x, 0.9, 1)) for x in np.linspace(-0.14, 0.14, 29).tolist()]
    start = node.hold(scenes[0])
    near, far = (face.id for face in start.faces)
    assert places(start)[near] < 0 < places(start)[far]
    for scene in scenes:
        faces = node.send(scene)
        assert [face.id for face in faces.faces if face.primary] == [near]
        assert node.reply(node.poses, faces.header).pose.pose == faces.faces[0].pose.pose
    end = places(node.hold(scenes[-1], 30))
    assert end.keys() == {near, far} and end[far] < 0 < end[near]


def test_no_passenger_takes_over_while_the_driver_ducks(start):
    node = start("--params-file", shipped("in_car.yaml"))
    passenger = (-0.19, 0.7, 1, (0.45, 1.7, 2))
    (driver,) = node.hold(portrait(0.05, 0.7, 0, passenger)).faces
    assert driver.pose.pose.position.x > 0
    ducked = [node.send(portrait(*passenger)) for _ in range(90)]
    assert not any(faces.faces for faces in ducked[15:]) and not any(places(faces) for faces in ducked)
    assert [face.id for face in node.hold(portrait(0.05, 0.7, 0, passenger), 10).faces] == [driver.id]


def test_rep_155(start):
    node = start(*ROBOT)
    tracked = node.listen(hri.IdsList, "/humans/faces/tracked")
    image = ArtificialDriver(0).render(CAMERA, Rotation.from_euler("z", 0.25).as_matrix() @ turned(0, 0, 0), SEAT_M)[0]
    face_id = node.hold(image).faces[0].id
    assert re.fullmatch("[a-z][a-z0-9]+", face_id)
    kinds = {
        "roi": hri.NormalizedRegionOfInterest2D,
        "landmarks": hri.FacialLandmarks,
        "cropped": Image,
        "aligned": Image,
    }
    heard = [node.listen(kind, f"/humans/faces/{face_id}/{name}") for name, kind in kinds.items()]
    node.stream([image], lambda: all(heard) and tracked and node.tf)
    faces = node.send(image)
    (face,), header = faces.faces, faces.header
    roi, landmarks, cropped, aligned = (node.reply(received, header) for received in heard)
    pixels = np.reshape(face.landmarks, (238, 2)) + 0.5

    assert node.reply(tracked, header).ids == [face_id]
    assert (landmarks.width, landmarks.height) == (640, 480)
    assert np.allclose([(p.x * 640, p.y * 480) for p in landmarks.landmarks], pixels[:70], atol=0.01)
    assert np.allclose([p.c for p in landmarks.landmarks], face.confidence[:70])
    box = np.array([[roi.xmin, roi.ymin], [roi.xmax, roi.ymax]]) * (640, 480)
    assert np.allclose(box, [pixels.min(0), pixels.max(0)], atol=0.01) and roi.c == face.quality

    side = round(np.ptp(box, axis=0).max())
    square = cv2.getRectSubPix(image, (side, side), tuple(box.mean(0) - 0.5))
    assert np.abs(cv2.resize(square, (128, 128), interpolation=cv2.INTER_AREA) - decode(cropped).astype(int)).mean() < 4
    upright = node.hold(portrait(), 12)
    level = decode(node.reply(heard[2], upright.header)).astype(int)[32:96, 32:96]
    misses = [np.abs(decode(crop)[32:96, 32:96] - level).mean() for crop in (aligned, cropped)]
    assert misses[0] < 0.7 * misses[1]

    frames = {t.child_frame_id: t for t in node.transforms() if t.header.stamp == header.stamp}
    head, gaze = frames[f"face_{face_id}"], frames[f"gaze_{face_id}"]
    assert head.header == header and head.transform == frames["tracked_head"].transform
    assert gaze.header.frame_id == f"face_{face_id}"
    turn, wanted = rotation(head.transform.rotation), frames["tracked_gaze"].transform
    assert ((turn * rotation(gaze.transform.rotation)).inv() * rotation(wanted.rotation)).magnitude() < 1e-6
    place = turn.apply(xyz(gaze.transform.translation)) + xyz(head.transform.translation)
    assert np.allclose(place, xyz(wanted.translation))

    node.stream([empty()], lambda: not tracked[-1].ids and not any(face_id in topic for topic in node.topics()))


def test_faces_are_withdrawn_when_the_camera_stops(start):
    node = start(*ROBOT)
    tracked = node.listen(hri.IdsList, "/humans/faces/tracked")
    node.stream([portrait()], lambda: tracked and tracked[-1].ids)
    assert node.wait(lambda: not tracked[-1].ids and not any(topic.endswith("/roi") for topic in node.topics()))


def test_two_cameras_share_nothing_but_the_global_topics(start):
    left, right = (start(*ROBOT, namespace=name) for name in ("left", "right"))
    ids, frames = [], []
    for node in (left, right):
        node.stamp_ns += len(node.name) * 10**12
        node.stream([portrait()], lambda node=node: any(t.header.frame_id == node.frame for t in node.transforms()))
        faces = node.hold(portrait())
        ids.append(faces.faces[0].id)

        def children(node=node, stamp=faces.header.stamp):
            return {t.child_frame_id for t in node.transforms() if t.header.stamp == stamp}

        assert node.wait(lambda: len(children()) == 4)
        frames.append(children())
    assert ids[0] != ids[1] and not frames[0] & frames[1] and "left/tracked_head" in frames[0]
    assert left.topics() & right.topics() == GLOBAL
    assert {"left/face_tracker: status", "right/face_tracker: status"} == {n.diagnosis("").name for n in (left, right)}
