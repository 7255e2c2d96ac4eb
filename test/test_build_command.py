"""`face-tracker build --from` and `validate`, end to end, on labelled images of the artificial driver."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from scenes import Actor, is_on, stage

from face_tracker_ros import Config, FaceTracker
from face_tracker_ros.cli.build import build, validate
from face_tracker_ros.errors import InputError
from face_tracker_ros.model.archive import SHIPPED, load_part
from face_tracker_ros.training.labels.photos import held_out

pytest.importorskip("torch")
pytest.importorskip("onnx")


def run(command, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    (folder / "own").mkdir()
    stems = [f"night{number}" for number in range(60)]
    stems = stems[:5] + [stem for stem in stems if held_out(str(folder / "own" / f"{stem}.png"))][:1]
    for person, stem in enumerate(stems):
        image, (points,) = stage(Actor(person, angles_deg=(10 * person - 30, 0, 0)))
        cv2.imwrite(str(folder / "own" / f"{stem}.png"), image)
        np.savetxt(folder / "own" / f"{stem}.pts", points[:68], "%.2f", " ", "\n", "n_points: 68\n{", "}", "")
    options = "--from", "shipped", "--labelled", folder / "own", "--out", folder / "model", "--steps", 3, "--batch", 16
    assert run(build, *options).exit_code == 0
    return folder, options


def test_the_adapted_model_is_new_and_tracks_and_validates(built):
    folder, _ = built
    new, old = (load_part(model, "patches", {"graph": ("bytes",)})["graph"] for model in (folder / "model", SHIPPED))
    assert not np.array_equal(new, old)
    image, (truth,) = stage(Actor(9, angles_deg=(30, 10, 0)))
    (face,) = FaceTracker(Config(model=str(folder / "model"))).process(image, 0)
    assert is_on(face, truth, 0.025)
    row = run(validate, "--work", folder / "model.work", "--model", folder / "model").output.splitlines()[-1].split("|")
    assert (row[1].strip(), float(row[3])) == ("Your own", 100)
    assert float(row[4]) < 5


def test_a_build_from_an_older_format_starts_from_a_trained_lips_network(built, tmp_path):
    older = shutil.copytree(SHIPPED, tmp_path / "older")
    shutil.copy(Path(__file__).with_name("format_2") / "closeups.npz", older)
    assert run(build, *built[1], "--from", older, "--out", tmp_path / "newer").exit_code == 0
    (face,) = FaceTracker(Config(model=str(tmp_path / "newer"))).process(stage(Actor())[0], 0)
    assert face.confidence[48:68].mean() > 0.7


def test_a_finished_build_is_not_done_again(built):
    assert "Step" not in run(build, *built[1]).output


@pytest.mark.parametrize("change", [("--pts-origin", 1), ("--minutes", 5), ("--seed", 1), ("--steps", 4)])
def test_a_resumed_build_names_an_option_that_has_changed(built, change):
    with pytest.raises(InputError, match=f"another {change[0]}"):
        run(build, *built[1], *change)
