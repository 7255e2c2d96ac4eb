"""The model's files: what was saved comes back, and anything else is refused by name."""

import io
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scenes import Actor, is_on, stage

from face_tracker_ros import Config, FaceTracker, InputError
from face_tracker_ros.model.archive import SHIPPED, load_part, save_part

LAYOUT = {"points": ("n", 3), "weights": ("n",)}
GOOD = {"points": np.arange(6.0).reshape(2, 3), "weights": np.array([1, 2])}


def test_a_part_comes_back_as_saved(tmp_path):
    save_part(tmp_path, "part", GOOD)
    loaded = load_part(tmp_path, "part", LAYOUT)
    assert all(np.array_equal(loaded[name], GOOD[name]) for name in GOOD)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 5}, "version 5"),
        ({"weights": np.ones(3)}, "'weights' has the shape"),
        ({"points": np.ones(2)}, "'points' has the shape"),
        ({"weights": np.array([1, np.nan])}, "not finite"),
        ({"weights": np.array([None, None])}, "allow_pickle"),
        ({"weights": np.zeros(9_000_000)}, "64 MiB"),
    ],
)
def test_a_wrong_part_is_refused_with_the_cause(tmp_path, change, cause):
    np.savez_compressed(tmp_path / "part.npz", **{"format_version": 1, **GOOD, **change})
    with pytest.raises(InputError, match=cause):
        load_part(tmp_path, "part", LAYOUT)


def test_an_array_that_claims_terabytes_is_refused_unread(tmp_path):
    np.savez(tmp_path / "part.npz", format_version=1, weights=GOOD["weights"])
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12, 3)})
    with zipfile.ZipFile(tmp_path / "part.npz", "a") as archive:
        archive.writestr("points.npy", header.getvalue())
    with pytest.raises(InputError, match="claims more data"):
        load_part(tmp_path, "part", LAYOUT)


def test_any_damaged_byte_gives_the_same_arrays_or_a_named_error(tmp_path):
    save_part(tmp_path, "part", GOOD)
    whole = (tmp_path / "part.npz").read_bytes()
    for index in range(len(whole)):
        (tmp_path / "part.npz").write_bytes(whole[:index] + bytes([whole[index] ^ 0x55]) + whole[index + 1 :])
        try:
            assert np.array_equal(load_part(tmp_path, "part", LAYOUT)["points"], GOOD["points"])
        except InputError as error:
            assert "part.npz" in str(error)


PARTS = {
    "learned": ["shape", "patches", "proposals", "cascades", "templates"],
    "grey": ["shape", "texture", "cascades", "templates"],
    "none": ["cascades", "templates"],
}


@pytest.mark.parametrize(("patches", "part"), [(patches, part) for patches in PARTS for part in PARTS[patches]])
@pytest.mark.parametrize("kept", [None, 0, 0.5])
def test_the_tracker_names_a_missing_or_cut_part(tmp_path, patches, part, kept):
    path = shutil.copytree(SHIPPED, tmp_path / "model") / f"{part}.npz"
    if kept is None:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=f"{part}.npz"):
        FaceTracker(Config(model=str(path.parent), patches=patches))


def test_a_model_without_close_ups_tracks_and_one_with_damaged_ones_is_refused(tmp_path):
    path = shutil.copytree(SHIPPED, tmp_path / "model") / "closeups.npz"
    path.write_bytes(path.read_bytes()[:999])
    with pytest.raises(InputError, match=r"closeups\.npz"):
        FaceTracker(Config(model=str(path.parent)))
    path.unlink()
    image, (truth,) = stage(Actor())
    (face,) = FaceTracker(Config(model=str(path.parent))).process(image, 0)
    assert is_on(face, truth, 0.02)


@pytest.mark.parametrize("part", ["eyes", "looks", "blends"])
def test_a_damaged_part_is_not_replaced_by_the_shipped_one(tmp_path, part):
    path = shutil.copytree(SHIPPED, tmp_path / "model") / f"{part}.npz"
    path.write_bytes(path.read_bytes()[:99])
    with pytest.raises(InputError, match=f"{part}.npz"):
        FaceTracker(Config(model=str(path.parent)))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_model_of_an_older_format_still_tracks_and_borrows_the_parts_that_it_lacks(tmp_path, version):
    """Its close-up network is the released one. The other parts have kept their arrays."""
    shutil.copy(Path(__file__).with_name(f"format_{version}") / "closeups.npz", tmp_path)
    for part in PARTS["learned"]:
        with np.load(SHIPPED / f"{part}.npz") as arrays:
            kept = {name: arrays[name] for name in arrays if name != "span_m" or version > 1}
        np.savez(tmp_path / f"{part}.npz", **kept | {"format_version": version})
    image, (truth,) = stage(Actor())
    (face,) = FaceTracker(Config(model=str(tmp_path))).process(image, 0)
    assert is_on(face, truth, 0.02)
    assert face.eyes == "open"
    assert face.openness.mouth < 0.1


def test_damage_is_named_even_in_an_array_that_is_not_needed(tmp_path):
    path = shutil.copytree(SHIPPED, tmp_path / "model") / "templates.npz"
    with zipfile.ZipFile(path) as archive:
        bank = archive.getinfo("codes.npy")
    data = bytearray(path.read_bytes())
    data[bank.header_offset + bank.compress_size // 2] ^= 0x55
    path.write_bytes(data)
    with pytest.raises(InputError, match=r"templates\.npz"):
        FaceTracker(Config(model=str(path.parent)))


@pytest.mark.parametrize(("part", "name"), [("templates", "codes"), ("templates", "filters"), ("cascades", "eye")])
def test_the_templates_alone_find_damage_before_the_first_face(tmp_path, part, name):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    with np.load(SHIPPED / f"{part}.npz") as arrays:
        np.savez(folder / f"{part}.npz", **{**arrays, name: arrays[name][1:]})
    with pytest.raises(InputError, match=f"{part}.npz.*'{name}'"):
        FaceTracker(Config(model=str(folder), patches="none"))


@pytest.mark.parametrize("graph", [np.arange(99, dtype=np.uint8), np.load(SHIPPED / "patches.npz")["graph"]])
def test_a_graph_that_is_not_this_network_is_refused(tmp_path, graph):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    save_part(folder, "proposals", {"graph": graph})
    with pytest.raises(InputError, match=r"proposals\.npz: its network"):
        FaceTracker(Config(model=str(folder)))


def test_the_shipped_model_is_under_six_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 6_000_000
