"""The camera model against OpenCV's, REP-104's rules, and calibration files as people save them."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from face_tracker_ros.camera import Camera
from face_tracker_ros.errors import InputError

K = [520.0, 0, 322.5, 0, 515.0, 236.0, 0, 0, 1]
P = [430.0, 0, 318.0, 0, 0, 440.0, 241.0, 0, 0, 0, 1, 0]
LENSES = {
    "ideal": ("plumb_bob", [0.0] * 5),
    "barrel": ("plumb_bob", [-0.32, 0.11, 0.002, -0.001, -0.018]),
    "turns_round_early": ("plumb_bob", [-0.2, 0.0, 0.0, 0.0, 0.0]),
    "tangential_only": ("plumb_bob", [0.0, 0.0, 0.02, -0.015, 0.0]),
    "rational": ("rational_polynomial", [0.53, -2.7, 0.0005, -0.0002, 1.55, 0.41, -2.52, 1.47]),
    "rational_with_pole": ("rational_polynomial", [0, 0, 0, 0, 0, -0.3, 0, 0]),
    "fisheye": ("equidistant", [-0.02, 0.03, -0.035, 0.006]),
    "ideal_fisheye": ("equidistant", [0.0] * 4),
}
FILE = """\
image_width: 640
image_height: 480
camera_name: cabin
camera_matrix:
  rows: 3
  cols: 3
  data: [520.0, 0.0, 322.5, 0.0, 515.0, 236.0, 0.0, 0.0, 1.0]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.32, 0.11, 0.002, -0.001, -0.018]
projection_matrix:
  rows: 3
  cols: 4
  data: [430.0, 0.0, 318.0, 0.0, 0.0, 440.0, 241.0, 0.0, 0.0, 0.0, 1.0, 0.0]
"""
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def info(lens="barrel", roi=(0, 0, 0, 0), **fields):
    model, d = LENSES[lens]
    region = SimpleNamespace(**dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True)))
    plain = {"width": 640, "height": 480, "k": K, "p": P, "distortion_model": model, "d": d, "roi": region}
    return SimpleNamespace(**plain | {"binning_x": 0, "binning_y": 0} | fields)


def points_in_view():
    return np.random.default_rng(0).uniform([-0.5, -0.4, 0.9], [0.5, 0.4, 1.5], (300, 3))


def all_directions():
    directions = np.random.default_rng(0).normal(size=(4000, 3))
    return np.vstack([directions / np.linalg.norm(directions, axis=1, keepdims=True), np.eye(3), -np.eye(3)])


@pytest.mark.parametrize("lens", LENSES)
def test_projects_as_opencv_does(lens):
    model, d = LENSES[lens]
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    points, zero = points_in_view(), np.zeros(3)
    expected = project(points[None], zero, zero, np.reshape(K, (3, 3)), np.array(d, float))[0].reshape(-1, 2)
    np.testing.assert_allclose(Camera.from_info(info(lens)).project(points), expected, atol=1e-8)


@pytest.mark.parametrize("lens", LENSES)
def test_every_direction_has_a_pixel_of_its_own(lens):
    camera, directions = Camera.from_info(info(lens)), all_directions()
    np.testing.assert_allclose(camera.rays(camera.project(directions)), directions, atol=1e-5)


@pytest.mark.parametrize("lens", LENSES)
def test_what_lies_behind_or_far_aside_stays_out_of_the_image(lens):
    directions = all_directions()
    pixels = Camera.from_info(info(lens)).project(directions[directions[:, 2] < 0.4])
    assert np.isfinite(pixels).all()
    assert not ((pixels > -1) & (pixels < (640, 480))).all(1).any()


def test_a_fisheye_sees_past_ninety_degrees():
    camera = Camera(1000, 1000, 250, 250, 499.5, 499.5, fisheye=True)
    angle = np.radians(100)
    np.testing.assert_allclose(camera.project([[np.sin(angle), 0, np.cos(angle)]]), [[499.5 + 250 * angle, 499.5]])


@seeded
@given(
    radial=st.lists(st.floats(-0.5, 0.5), min_size=6, max_size=6),
    tangential=st.lists(st.floats(-0.005, 0.005), min_size=2, max_size=2),
    focal_px=st.floats(250, 3000),
    fisheye=st.booleans(),
)
def test_a_pixels_ray_projects_back_to_it(radial, tangential, focal_px, fisheye):
    distortion = radial[:4] if fisheye else radial[:2] + tangential + radial[2:]
    camera = Camera(640, 480, focal_px, focal_px, 319.5, 239.5, tuple(distortion), fisheye)
    pixels = np.random.default_rng(0).uniform(0, (640, 480), (100, 2))
    rays = camera.rays(pixels)
    np.testing.assert_allclose(np.linalg.norm(rays, axis=1), 1)
    np.testing.assert_allclose(camera.project(rays), pixels, atol=0.01)


@seeded
@given(
    fields=st.fixed_dictionaries(
        {},
        optional={
            "k": st.tuples(*[st.floats()] * 6).map(lambda top: [*top, 0, 0, 1]),
            "p": st.lists(st.floats(), min_size=12, max_size=12),
            "d": st.lists(st.floats(), max_size=14),
            "distortion_model": st.sampled_from(["", "plumb_bob", "rational_polynomial", "equidistant", "other"]),
            **dict.fromkeys(("width", "height", "binning_x", "binning_y"), st.integers(0, 2**32 - 1)),
            "roi": st.tuples(*[st.integers(0, 2**32 - 1)] * 4),
        },
    ),
    rectified=st.booleans(),
)
def test_any_message_gives_a_usable_camera_or_a_named_error(fields, rectified):
    try:
        camera = Camera.from_info(info(**fields), rectified)
        camera = camera and camera.for_image(640, 480)
    except InputError as error:
        assert len(str(error)) > 20
        return
    if camera is not None:
        assert (camera.width, camera.height) == (640, 480)
        assert np.isfinite(camera.project(all_directions()[-200:])).all()
        np.testing.assert_allclose(np.linalg.norm(camera.rays([[0, 0], [320, 240], [639, 479]]), axis=1), 1)


def test_rectified_images_take_the_projection_matrix_and_no_distortion():
    assert Camera.from_info(info("fisheye"), rectified=True) == Camera(640, 480, 430, 440, 318, 241)


def test_one_matrix_stands_in_for_a_missing_other():
    assert Camera.from_info(info(k=[0] * 9)) == Camera(640, 480, 430, 440, 318, 241)
    assert Camera.from_info(info(p=[0] * 12), rectified=True) == Camera(640, 480, 520, 515, 322.5, 236)


def test_all_zeros_means_uncalibrated():
    assert Camera.from_info(info(k=np.zeros(9), p=np.zeros(12), d=[], distortion_model="")) is None


def test_binning_and_region_move_pixels_as_they_move_the_image():
    full = Camera.from_info(info()).project(points_in_view())
    camera = Camera.from_info(info(roi=(106, 70, 400, 300), binning_x=2, binning_y=3))
    assert (camera.width, camera.height) == (200, 100)
    np.testing.assert_allclose(camera.project(points_in_view()), (full - (106, 70) - (0.5, 1)) / (2, 3), atol=1e-9)


def test_a_rescaled_image_keeps_its_corners():
    camera = Camera.from_info(info())
    larger = camera.for_image(1600, 1200)
    assert (larger.width, larger.height) == (1600, 1200)
    corners = larger.rays([[-0.5, -0.5], [1599.5, 1199.5]])
    np.testing.assert_allclose(corners, camera.rays([[-0.5, -0.5], [639.5, 479.5]]), atol=1e-8)
    assert camera.for_image(640, 480) is camera


def test_an_image_of_another_shape_is_refused():
    with pytest.raises(InputError, match=r"640x480.*1280x720"):
        Camera.from_info(info()).for_image(1280, 720)


def test_a_calibration_without_a_size_takes_the_images():
    assert Camera.from_info(info(width=0, height=0)).for_image(640, 480) == Camera.from_info(info())


def test_only_the_default_view_is_assumed():
    assert Camera.default(640, 480).for_image(320, 240).assumed and not Camera.from_info(info()).assumed


def test_the_default_view_is_the_same_for_a_camera_on_its_side():
    upright, on_its_side = Camera.default(640, 480, 90), Camera.default(480, 640, 90)
    np.testing.assert_allclose(upright.project([[1, 0, 1], [0, 0, 1]]), [[639.5, 239.5], [319.5, 239.5]])
    assert on_its_side.focal_px == upright.focal_px


SAVED = {
    "plain": FILE.encode(),
    "crlf_and_bom": FILE.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf16": FILE.encode("utf-16"),
    "whole_numbers": FILE.replace(".0,", ",").encode(),
    "bare_points": FILE.replace(".0,", ".,").encode(),
    "exponents": FILE.replace("0.002", "2e-3").replace("520.0", "5.2E+2").encode(),
    "size_as_float": FILE.replace("640", "640.0").encode(),
    "trailing_zeros": FILE.replace("-0.018", "-0.018" + ", 0" * 9).encode(),
    "opencv_filestorage": ("%YAML:1.0\n---\n" + FILE.replace("matrix:", "matrix: !!opencv-matrix")).encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_gives_the_camera_of_the_message(tmp_path, form):
    (tmp_path / "camera.yaml").write_bytes(SAVED[form])
    assert Camera.from_yaml(tmp_path / "camera.yaml") == Camera.from_info(info())
    assert Camera.from_yaml(tmp_path / "camera.yaml", rectified=True) == Camera.from_info(info(), rectified=True)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("camera_matrix", "matrix", "no 'camera_matrix'"),
        ("coefficients", "coefficents", "no 'distortion_coefficients'"),
        ("520.0", "520,0", "9 and 12 values"),
        ("520.0", "fx", "'camera_matrix' must hold numbers"),
        ("520.0", "-520", "focal lengths"),
        ("0.11", "nan", "finite"),
        ("0.0, 0.0, 1.0]", "322.5, 236.0, 1.0]", "row by row"),
        ("plumb_bob", "omnidirectional", "'omnidirectional' is none of"),
        ("plumb_bob", "equidistant", "cannot have 5"),
        ("640", "wide", "'image_width'"),
        ("  rows", "\trows", "line 5"),
        ("distortion_coefficients", "lens", "If 'lens' holds them"),
        (FILE[FILE.index("distortion_coefficients") :], "", "no 'distortion_coefficients'"),
        ("image_width", "Some notes", "no 'image_width'"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, old, new, cause):
    (tmp_path / "camera.yaml").write_text(FILE.replace(old, new, 1))
    with pytest.raises(InputError, match=rf"camera\.yaml.*{cause}"):
        Camera.from_yaml(tmp_path / "camera.yaml")


def saved_by_opencv(path, distortion_name="distortion_coefficients", lens="barrel", **more):
    file = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    matrices = {"camera_matrix": np.reshape(K, (3, 3)), distortion_name: np.array([LENSES[lens][1]])}
    for name, value in ({"image_width": 640, "image_height": 480} | matrices | more).items():
        file.write(name, value)
    file.release()
    return path


@pytest.mark.parametrize("ending", [".yaml", ".xml", ".json"])
@pytest.mark.parametrize("name", ["distortion_coefficients", "dist_coeffs", "distCoeffs", "D"])
def test_opencvs_files(tmp_path, name, ending):
    assert Camera.from_yaml(saved_by_opencv(tmp_path / f"camera{ending}", name)) == Camera.from_info(info())


@pytest.mark.parametrize("ending", [".yaml", ".xml"])
def test_four_coefficients_need_a_word_on_their_model(tmp_path, ending):
    path = tmp_path / f"camera{ending}"
    assert Camera.from_yaml(saved_by_opencv(path, lens="fisheye", fisheye_model=1)) == Camera.from_info(info("fisheye"))
    assert not Camera.from_yaml(saved_by_opencv(path, lens="fisheye", fisheye_model=0)).fisheye
    with pytest.raises(InputError, match="distortion_model: equidistant"):
        Camera.from_yaml(saved_by_opencv(path, lens="fisheye"))


@pytest.mark.parametrize("messages", [1, 3])
@pytest.mark.parametrize("case", [str.lower, str.upper], ids=["ROS 2", "ROS 1"])
def test_an_echoed_message(tmp_path, case, messages):
    message = info(roi=(106, 70, 400, 300), binning_x=2)
    fields = {case(name) if len(name) == 1 else name: value for name, value in vars(message).items()}
    (tmp_path / "echo.yaml").write_text((yaml.safe_dump(fields | {"roi": vars(message.roi)}) + "---\n") * messages)
    assert Camera.from_yaml(tmp_path / "echo.yaml") == Camera.from_info(message)


def test_kalibrs_file(tmp_path):
    path = tmp_path / "camchain.yaml"
    camera = "cam0:\n  camera_model: pinhole\n  intrinsics: [520, 515, 322.5, 236]\n  resolution: [640, 480]\n"
    camera += f"  distortion_model: equidistant\n  distortion_coeffs: {LENSES['fisheye'][1]}\n"
    path.write_text(camera)
    assert Camera.from_yaml(path) == Camera.from_info(info("fisheye"))
    path.write_text(camera.replace("equidistant", "radtan"))
    assert Camera.from_yaml(path) == Camera.from_info(info("fisheye", distortion_model="plumb_bob"))
    for text, cause in (
        (camera + camera.replace("cam0", "cam1"), "cam0, cam1"),
        (camera.replace("pinhole", "ds"), "'ds'"),
    ):
        path.write_text(text)
        with pytest.raises(InputError, match=cause):
            Camera.from_yaml(path)


def test_ost_txt(tmp_path):
    entries = {"width": [640], "height": [480], "camera matrix": K, "distortion": LENSES["barrel"][1], "projection": P}
    body = "".join(f"{name}\r\n{' '.join(map(str, values))}\r\n\r\n" for name, values in entries.items())
    (tmp_path / "ost.txt").write_text(f"# oST version 5.0 parameters\r\n\r\n[image]\r\n\r\n{body}")
    for rectified in (False, True):
        assert Camera.from_yaml(tmp_path / "ost.txt", rectified) == Camera.from_info(info(), rectified)


@pytest.mark.parametrize("content", [b"fx fy cx cy", b"focal: 500", b"PK\x03\x04\xff"])
def test_any_other_file_is_told_the_formats(tmp_path, content):
    (tmp_path / "camera").write_bytes(content)
    with pytest.raises(InputError, match=r"formats that are read.*OpenCV"):
        Camera.from_yaml(tmp_path / "camera")


@pytest.mark.parametrize("fov_deg", [0, 180, 400, float("nan")])
def test_an_impossible_default_view_is_refused(fov_deg):
    with pytest.raises(InputError, match="field of view"):
        Camera.default(640, 480, fov_deg)
