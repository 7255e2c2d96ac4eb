"""Parameters: their checks, their files as people save them, and their reference page."""

from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from face_tracker_ros.cli.options import Options
from face_tracker_ros.cli.reference import parameters
from face_tracker_ros.config import Config, NodeConfig, foreign_names, read_parameter_file
from face_tracker_ros.errors import InputError
from face_tracker_ros.parameters import Parameter

ROOT = Path(__file__).parents[1]
VALUES = "  ros__parameters:\n    max_faces: 3\n    fallback: false\n    horizontal_fov_deg: 80.0\n"
FILE = "/**:\n" + VALUES
EXPECTED = Config(max_faces=3, fallback=False, horizontal_fov_deg=80.0)
SAVED = {
    "wildcard": FILE,
    "node_name": "face_tracker:\n" + VALUES,
    "absolute_name": "/cabin/face_tracker:\n" + VALUES,
    "any_namespace": "/**/face_tracker:\n" + VALUES,
    "nested_namespace": "cabin:\n face_tracker:\n" + VALUES,
    "renamed_node": "driver_monitor:\n" + VALUES,
    "crlf_and_bom": "\ufeff" + FILE.replace("\n", "\r\n"),
    "one_for_the_other": FILE.replace("80.0", "80").replace("3", "3.0"),
    "other_spellings": FILE.replace("80.0", "8e1").replace("false", "False  # été"),
    "among_other_nodes": "usb_cam:\n  ros__parameters:\n    framerate: 30\nface_tracker:\n" + VALUES,
    "later_section_wins": FILE.replace("3", "9") + "face_tracker:\n  ros__parameters:\n    max_faces: 3\n",
    "with_those_of_ros": FILE + "    use_sim_time: true\n    qos_overrides:\n      /tf: {publisher: {depth: 5}}\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it(tmp_path, form):
    (tmp_path / "p.yaml").write_bytes(SAVED[form].encode())
    config = Config.from_yaml(tmp_path / "p.yaml")
    assert config == EXPECTED
    assert (type(config.max_faces), type(config.horizontal_fov_deg)) == (int, float)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FILE.replace("max_faces", "max_face"), "no parameter 'max_face'. Did you mean 'max_faces'"),
        (FILE.replace("3", "17"), "'max_faces' must be a whole number from 1 to 16, not '17'"),
        (FILE.replace("80.0", "80,5"), "'horizontal_fov_deg' must be a number"),
        (FILE.replace("3", ""), "'max_faces' must be"),
        (FILE.replace("ros__", "ros_"), "ros__parameters"),
        (FILE.replace("    fallback", "  fallback"), "line 5"),
        (FILE + "    max_faces: 4\n", "'max_faces' twice"),
        ("max_faces: 3\n", "ros__parameters"),
        ("/left/face_tracker:\n" + VALUES + "/right/face_tracker:\n" + VALUES, "several nodes"),
        ("", "holds no"),
        (FILE + "---\n" + FILE, "several YAML documents"),
        ("a: &a [1, 1]\nb: [*a, *a]\n", "alias"),
        ("a: " + "[" * 5000, "nested"),
        ("#" * 300_000, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"p\.yaml.*{cause}"):
        Config.from_yaml(tmp_path / "p.yaml")


@pytest.mark.parametrize("name", ["robot_model", "mode", "base_frame", "frame_id", "max_speed", "calibration_url"])
def test_a_node_lets_another_nodes_parameter_pass(name):
    assert foreign_names(["max_faces", "use_sim_time", name]) == [name]


@pytest.mark.parametrize("name", ["max_face", "maxFaces", "modle", "horizontal_fov", "REP155", "head_frame_id"])
def test_a_node_refuses_a_near_misspelling(name):
    with pytest.raises(InputError, match="Did you mean"):
        foreign_names([name])


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.yaml: No such file"):
        Config.from_yaml(tmp_path / "absent.yaml")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_faces", 0),
        ("max_faces", 1.5),
        ("max_faces", True),
        ("max_faces", 10**400),
        ("horizontal_fov_deg", float("nan")),
        ("fallback", "perhaps"),
        ("patches", "colour"),
        ("model", None),
    ],
)
def test_a_bad_value_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"'{name}' must be"):
        Config(**{name: value})


def test_values_take_their_declared_type():
    config = Config(max_faces=np.int64(2), fallback=np.False_, model=Path("mine"))
    assert repr(config) == repr(Config(max_faces=2, fallback=False, model="mine"))


@pytest.mark.parametrize("value", ["[0, 0.5]", "0,.5", [0, "0.5"], np.array([0, 0.5])])
def test_a_list_in_any_spelling(value):
    declared = Parameter("span", (0.0, 1.0), "", "", 0, 1, (), True)
    assert declared.check(value) == (0.0, 0.5)
    with pytest.raises(InputError, match="a list of 2 numbers from 0 to 1"):
        declared.check([0, 0.5, 1])


def test_set_overrides_the_file(tmp_path):
    (tmp_path / "p.yaml").write_text(FILE)
    options = Options(config=tmp_path / "p.yaml", settings=("max_faces=5", "fallback:=true"))
    assert options.tracker_config() == Config(max_faces=5, fallback=True, horizontal_fov_deg=80)


@pytest.mark.parametrize("name", ["default", "in_car", "robot", "paper_3d", "paper_tst"])
def test_each_shipped_file_is_valid(name):
    values = read_parameter_file(ROOT / "config" / f"{name}.yaml")
    is_default = (Config().updated(values), NodeConfig().updated(values)) == (Config(), NodeConfig())
    assert is_default == (name == "default")


def test_the_reference_page_is_current():
    page = (ROOT / "docs" / "parameters.md").read_text()
    assert page == CliRunner().invoke(parameters).output, "Run: face-tracker parameters > docs/parameters.md"
