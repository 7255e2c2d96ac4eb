"""The tracker on real people."""

import cv2
import numpy as np
import pytest
from photographs import MARKED, PEOPLE, placed, with_cup
from scenes import ids, play

from face_tracker_ros import Config, FaceTracker
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.model.network import load_looks
from face_tracker_ros.model.shape import MODES
from face_tracker_ros.tracking.fitting.learned import LearnedPatches
from face_tracker_ros.tracking.fitting.learned.shape_prior import ShapePrior
from face_tracker_ros.tracking.geometry.head import Head
from face_tracker_ros.tracking.tracks.looks import Looks


@pytest.mark.parametrize("name", PEOPLE)
@pytest.mark.parametrize(("pupils_px", "roll_deg"), [(50, 0), (25, 0), (60, 40), (45, 180)])
def test_a_real_face_is_marked_and_has_open_eyes_on_the_lens(name, pupils_px, roll_deg):
    image, points = placed(name, pupils_px, roll_deg, (320, 240))
    (face,) = FaceTracker().process(image, 0)
    assert np.linalg.norm(face.landmarks[MARKED] - points, axis=1).mean() < 0.05 * pupils_px
    assert (face.pose.angles_deg[2] - roll_deg + 180) % 360 - 180 == pytest.approx(0, abs=8)
    assert (face.eyes, face.attention.attending) == ("open", True)
    assert face.gaze.to_camera_deg < 17


def test_only_the_astronaut_smiles():
    hopper, astronaut = (FaceTracker().process(placed(name)[0], 0)[0].expression for name in PEOPLE)
    assert hopper["mouthSmileLeft"] < 0.3 < 0.6 < astronaut["mouthSmileLeft"]


@pytest.mark.parametrize("name", PEOPLE)
def test_dark_lenses_leave_the_eyes_unknown_and_the_head_decides_on_attention(name):
    image, points = placed(name)
    for pupil in points[:2].astype(int):
        cv2.ellipse(image, pupil, (22, 17), 0, 0, 360, (15, 15, 15), cv2.FILLED, cv2.LINE_AA)
    (face,) = FaceTracker().process(image, 0)
    assert (face.gaze, face.eyes, face.openness[:2], face.attention.attending) == (None, None, (None, None), True)
    assert face.confidence[36:48].max() < 0.3
    assert face.openness.mouth is not None


@pytest.mark.parametrize("name", PEOPLE)
def test_a_mask_leaves_the_mouth_unknown_and_the_eyes_known(name):
    image, points = placed(name)
    cv2.ellipse(image, points[3:].mean(0).astype(int), (50, 36), 0, 0, 360, (215, 195, 160), cv2.FILLED, cv2.LINE_AA)
    (face,) = FaceTracker().process(image, 0)
    assert (face.eyes, face.openness.mouth) == ("open", None)
    assert "jawOpen" not in face.expression


@pytest.mark.parametrize("name", PEOPLE)
@pytest.mark.parametrize("width_px", [46, 60])
def test_a_cup_before_the_mouth_is_no_yawn(name, width_px):
    image, points = placed(name)
    drinking = [with_cup(image, points[3:].mean(0) + np.array([0, drop]), width_px) for drop in (9, 6, 3, 0)]
    faces = [face for (face,) in play(FaceTracker(), [image] * 3 + drinking + drinking[-1:] * 10)]
    assert faces[2].openness.mouth is not None
    assert {(face.eyes, face.openness.mouth) for face in faces[3:]} == {("open", None)}


@pytest.mark.parametrize(("first", "second"), [(first, second) for first in PEOPLE for second in PEOPLE])
def test_after_a_second_only_the_same_person_has_the_id(first, second):
    back = placed(second, 46, 5, (350, 210))[0] // 4 * 3
    images = [placed(first)[0]] * 10 + [np.full_like(back, 90)] * 30 + [back] * 30
    results = play(FaceTracker(Config(max_faces=2)), images)
    assert {*ids(results[9]), *(face.id for faces in results[40:] for face in faces)} == {1, 1 + (first != second)}
    assert results[-1]


@pytest.mark.parametrize(("slant", "speed_px"), [(0, 4), (1, 4), (-2, 4), (0.5, 20)])
@pytest.mark.parametrize("name", PEOPLE)
def test_hard_shadows_that_pass_over_a_face_do_not_cost_the_id(name, slant, speed_px):
    picture, (rows, columns) = placed(name)[0], np.mgrid[-220:260, -320:320]
    across = (columns + slant * rows) / np.hypot(1, slant) + 110
    lights = (np.interp((across - speed_px * step) % 260, (0, 4, 60, 64), (1, 0.15, 0.15, 1)) for step in range(55))
    seen = play(FaceTracker(), [picture, *((picture * light[..., None]).astype(np.uint8) for light in lights)])
    assert all(ids(faces) == [1] for faces in seen)


@pytest.mark.parametrize("name", PEOPLE)
def test_the_glare_at_the_end_of_a_tunnel_keeps_the_id_and_says_little_of_who_it_is(name):
    picture, tracker = placed(name)[0], FaceTracker()
    glaring = cv2.convertScaleAbs(picture, alpha=2.5)
    seen = play(tracker, [glaring] * 10 + [picture] * 10 + [glaring] * 10)
    assert all(ids(faces) == [1] for faces in seen)
    pose = seen[15][0].pose
    head = Head(pose.matrix, pose.translation, np.zeros(MODES))
    fit = LearnedPatches().fit(picture, tracker.camera_in_use, head, ShapePrior(), fresh=True)
    assert Looks.of(fit, glaring, load_looks(SHIPPED)).clarity < 0.25


@pytest.mark.parametrize("frames", [3, 5])
def test_a_cut_to_somebody_else_in_the_very_place_never_carries_the_id(frames):
    before, after = (placed(name)[0] for name in PEOPLE)
    seen = play(FaceTracker(), [before] * frames + [after] * 40)
    assert {face.id for faces in seen[frames:] for face in faces} == {2}
