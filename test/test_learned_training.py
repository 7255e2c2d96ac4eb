"""The trainer's parts that need no data set."""

import shutil
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scenes import Actor, scene

from face_tracker_ros import FaceTracker, InputError
from face_tracker_ros.model import eyes
from face_tracker_ros.model import network as spec
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.model.closeups import MOUTH, load_closeups
from face_tracker_ros.model.shape import IDENTITY_MODES, SEARCHED, ShapeModel
from face_tracker_ros.synthetic.motion import turned
from face_tracker_ros.tracking.fitting.learned._match import Matcher
from face_tracker_ros.tracking.geometry.head import CENTRE_M
from face_tracker_ros.training.examples.tiles import PX_PER_M, TILE_PX
from face_tracker_ros.training.heads import IDENTITIES
from face_tracker_ros.training.labels.own_labels import fit_labelled
from face_tracker_ros.training.labels.photos import held_out

torch = pytest.importorskip("torch")
pytest.importorskip("onnx")

from face_tracker_ros.training.examples.clutter import Clutter  # noqa: E402
from face_tracker_ros.training.examples.eyes import tiles as eye_tiles  # noqa: E402
from face_tracker_ros.training.examples.head_crops import Framing, HeadCropper  # noqa: E402
from face_tracker_ros.training.examples.projector import DOTS_PX  # noqa: E402
from face_tracker_ros.training.examples.randomness import BatchRandom  # noqa: E402
from face_tracker_ros.training.networks.closeups import CloseUpObjective  # noqa: E402
from face_tracker_ros.training.networks.layers import Merge, mixed_precision  # noqa: E402
from face_tracker_ros.training.networks.own_gazes import OwnGazes  # noqa: E402
from face_tracker_ros.training.networks.patches import PatchBank  # noqa: E402
from face_tracker_ros.training.networks.tasks import EyeTask, HeadTask  # noqa: E402
from face_tracker_ros.training.networks.train import Optimiser  # noqa: E402

SHAPE = ShapeModel.load()
CPU = torch.device("cpu")


class OneTilePool:
    def __init__(self, *tile):
        self.tiles = [torch.stack(2 * [torch.as_tensor(column)]) for column in tile]
        self.photos = 2
        self.clutter = Clutter(torch.full((1, 64, 64), 200), torch.zeros(1, 2, 8, 8), torch.zeros(1, DOTS_PX, DOTS_PX))

    def draw(self, count, photo_share):
        return [column[count * [0]] for column in self.tiles], torch.ones(count, dtype=torch.bool)


def one_face():
    """A bright disc for a head, with a black dot on the outer corner of its right eye."""
    rotation = turned(25, 10, 0)
    points = PX_PER_M * (SHAPE.mean[:SEARCHED] - CENTRE_M) @ rotation[:2].T
    layers = np.full((2, TILE_PX, TILE_PX), 255, np.uint8)
    cv2.circle(layers[0], np.rint(points[36] + (TILE_PX - 1) / 2).astype(int).tolist(), 4, 0, -1)
    labels = (points, np.ones(SEARCHED), rotation, 100.0, np.zeros(len(SHAPE.modes) - IDENTITY_MODES))
    return OneTilePool(layers, *(np.asarray(label, np.float32) for label in labels), 3)


def one_eye():
    grey = cv2.circle(np.full((eye_tiles.HEIGHT_PX, eye_tiles.WIDTH_PX), 200.0), (45, 28), 7, 20, -1)
    return OneTilePool(*eye_tiles.eye_tile(grey, np.ones_like(grey), np.zeros((7, 2)), (0, 0), (0.3, 0), 1, 0, 1))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_labels_follow_the_image_through_mirroring_roll_zoom_and_shift():
    random = BatchRandom(32, CPU)
    framing = Framing(random.uniform(400, 500), random.uniform(-3, 3), random.normal(3, 2), random.chance(1))
    batch = HeadCropper(one_face(), SHAPE, random, spec.CROP_PX).cut(framing)
    posed = torch.tensor(SHAPE.mean[:SEARCHED] - CENTRE_M).float() @ batch.rotation[:, :2].mT
    assert torch.allclose(batch.points, posed * framing.px_per_m[:, None, None] + framing.shift_px[:, None], atol=0.05)
    assert torch.allclose(batch.rotation.det(), torch.ones(32), atol=1e-4)
    # In a mirror the marked eye is the left one, and the head turns the other way.
    marked = torch.where(batch.rotation[:, 2, 1] > 0, 36, 45)
    assert 0 < (marked == 36).sum() < 32
    x, y = (batch.points[torch.arange(32), marked] + 47.5).round().long().T
    grey = batch.grey[:, 0]
    assert (grey[torch.arange(32), y, x] < 0.5 * grey.flatten(1).median(1).values).float().mean() > 0.85


def test_the_compiled_search_gives_what_was_trained():
    bank, rotation = PatchBank().requires_grad_(False), turned(10, -5, 0)
    bank.patches.normal_(0, 0.3)
    bank.readers.normal_(0, 0.05)
    channels, expected = torch.rand(1, spec.CELLS, spec.CELLS, spec.CHANNELS) * 3, torch.rand(1, SEARCHED, 2) * 110 - 7
    found, readings = (array[0].numpy() for array in bank(channels, expected, -torch.tensor(rotation[2:]).float()))
    matcher = Matcher(bank.patches.numpy(), bank.readers.numpy(), np.tile([1.0, 0, 0], (SEARCHED, 1)), 2.5)
    matcher.search(channels[0].numpy(), expected[0].double().numpy(), np.ascontiguousarray(rotation))
    assert matcher.targets == pytest.approx(found + readings[:, :2], abs=0.01)
    assert matcher.weights[:, 0] == pytest.approx(np.exp(readings[:, 2]) / np.sqrt(3), rel=0.01)
    assert matcher.visibility == pytest.approx(1 / (1 + np.exp(-readings[:, 5])), abs=0.002)


@pytest.mark.parametrize("native, precision", [(False, torch.float32), (True, torch.bfloat16)])
def test_a_processor_trains_in_16_bits_only_if_it_has_instructions_for_them(monkeypatch, native, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True, "avx512_bf16": native})
    values = torch.ones(2, 2)
    with mixed_precision(values):
        assert (values @ values).dtype == precision


def test_merging_repeats_each_coarse_cell():
    merge, coarse, fine = Merge(4, 3).eval(), torch.randn(2, 4, 3, 5), torch.randn(2, 3, 6, 10)
    assert torch.equal(merge(coarse, fine), fine + torch.nn.Upsample(scale_factor=2)(merge.squeeze(coarse)))


@pytest.mark.parametrize("make", [lambda: HeadTask(one_face(), SHAPE), lambda: EyeTask(one_eye())])
def test_a_few_steps_lower_every_objective(make):
    task = make()
    optimiser, objectives, history = Optimiser(task.networks, CPU), task.objectives(16), []
    optimiser.rate.fill_(2e-3)
    for _ in range(12):
        torch.manual_seed(1)
        task.networks.zero_grad()
        step = torch.stack([objective(task.networks)[0] for objective in objectives])
        step.sum().backward()
        optimiser.step()
        history.append(step.detach())
    assert (history[-1] < 0.9 * history[0]).all()


class ReadsFacing(torch.nn.Module):
    """Takes each eye's gaze from the direction given with it, too small and off centre."""

    def forward(self, grey, facing):
        rows = torch.zeros(len(grey), 1, eyes.OUTPUTS)
        rows[:, 0, eyes.GAZE], rows[:, 0, eyes.LOG_GAZE_ERROR] = facing / 2 + torch.tensor([0, 0.1]), -3
        return rows


def test_own_gaze_labels_take_their_zero_and_scale_from_the_known_gazes():
    at_lens, at_marker, unknown, shut = (0, 0), (0.2, 0.3), (-0.1, 0.2), (0.1, 0.1)
    true = torch.tensor([[(x, y), (-x, y)] for x, y in (at_lens, at_marker, unknown, shut)]).flatten(0, 1)
    pool = one_eye()
    pool.tiles, pool.photos = [column[8 * [0]] for column in pool.tiles], 8
    tile = eye_tiles.EyeTile(*pool.tiles)
    tile.facing[:], tile.gaze[:4], tile.gaze[4:], tile.closed[6:] = true, true[:4], torch.nan, 1
    gazes = OwnGazes(pool)
    assert tile.gaze.isnan().all()
    gazes.label(ReadsFacing())
    assert torch.allclose(tile.gaze[:6], true[:6], atol=1e-5)
    assert tile.gaze[6:].isnan().all()
    assert torch.allclose(gazes.offset(ReadsFacing()), torch.tensor([0, 0.1]))


def test_the_lips_close_up_is_centred_on_its_anchors():
    batch = CloseUpObjective(one_face(), SHAPE, BatchRandom(64, CPU)).crops()
    assert batch.points[:, MOUTH.anchors].mean(1).norm(dim=1).median() < 1.5


def test_the_shipped_networks_load_back_and_compute_the_same():
    tracker = FaceTracker()
    tracker.process(scene(Actor()), 0)
    crop = tracker._roster.tracks[0].appearance.view.crop(scene(Actor()))
    heads, eye = HeadTask(one_face(), SHAPE), EyeTask(one_eye())
    heads.restore(SHIPPED)
    eye.restore(SHIPPED)
    grey, networks = torch.tensor(crop).float()[None, None], heads.networks.eval()
    pair, facing = (
        np.ascontiguousarray(cv2.resize(crop[20:52, 24:48], (48, 64))[:32].repeat(2, 0)),
        np.zeros((2, 2), "f"),
    )
    lips = np.vstack([crop[54:86, 26:58], crop[54:86, 69:37:-1]])
    for restored, shipped in [
        (networks.channels(grey)[0], spec.PatchModel.load(SHIPPED).network(crop)[0]),
        (networks.closeups(torch.tensor(lips).float()[None, None]), load_closeups(SHIPPED).network(lips)[0]),
        (networks.looks(grey), spec.load_looks(SHIPPED)(crop)[0]),
        (networks.proposals(grey), spec.load_proposals(SHIPPED)(crop)[0]),
        (
            eye.networks.eval()(torch.tensor(pair).float()[None, None], torch.tensor(facing)),
            eyes.load_eyes(SHIPPED)(pair, facing=facing)[0],
        ),
    ]:
        assert np.std(restored[0].detach().numpy() - shipped) < 0.1 * shipped.std()


def test_training_does_not_go_on_from_a_network_with_other_layers(tmp_path):
    shutil.copy(SHIPPED / "looks.npz", tmp_path / "eyes.npz")
    with pytest.raises(InputError, match=r"eyes\.npz: its network has other layers"):
        EyeTask(one_eye()).restore(tmp_path)


def test_all_pictures_of_one_person_or_place_are_on_one_side():
    views = ("london/neutral_front/{:03}_03.jpg", "london/smiling_left_profile/{:03}_06.jpg")
    sides = [{held_out(view.format(person)) for view in views} for person in range(120)]
    sides += [{held_out(f"backgrounds/images/old_hall_{place}_{view}.jpg") for view in range(6)} for place in range(50)]
    assert all(len(side) == 1 for side in sides)
    assert 5 < sum(side == {True} for side in sides) < 30


@pytest.fixture
def mesh():
    """The shape model in the head mesh's place."""
    identity = np.zeros((IDENTITIES, *SHAPE.mean.shape))
    identity[:IDENTITY_MODES] = SHAPE.modes[:IDENTITY_MODES]
    return SimpleNamespace(
        neutral=SHAPE.mean,
        identity=identity,
        expression=SHAPE.modes[IDENTITY_MODES : IDENTITY_MODES + 1],
        expression_names=["jawOpen"],
        landmarks=np.arange(len(SHAPE.mean)),
    )


def write_labelled(folder, points):
    cv2.imwrite(str(folder / "Night 1.PNG"), np.zeros((300, 400), np.uint8))
    rows = "".join(f"{x} {y}\r\n" for x, y in points)
    (folder / "night 1.pts").write_text(f"version: 1\r\nn_points: {len(points)}\r\n{{\r\n{rows}}}\r\n")


@pytest.mark.parametrize("angles", [(0, 0, 0), (40, 15, 20), (-60, 0, -10)])
def test_own_labels_give_every_searched_point_and_the_pose(tmp_path, mesh, angles):
    posed = (SHAPE.mean - CENTRE_M) @ turned(*angles).T + (0, 0, 1.2)
    pixels = 900 * posed[:, :2] / posed[:, 2:] + (250, 140)
    write_labelled(tmp_path, pixels[:68])
    ((file, fit),) = fit_labelled(mesh, tmp_path).items()
    assert file == str(tmp_path / "Night 1.PNG")
    assert fit.rotation == pytest.approx(turned(*angles), abs=0.05)
    assert np.linalg.norm(fit.points_px - pixels[:SEARCHED], axis=1).mean() < 1


def test_own_labels_that_are_no_face_or_have_no_image_are_refused(tmp_path, mesh):
    write_labelled(tmp_path, np.random.default_rng(0).uniform(0, 300, (68, 2)))
    with pytest.raises(InputError, match="No head fits"):
        fit_labelled(mesh, tmp_path)
    (tmp_path / "Night 1.PNG").unlink()
    with pytest.raises(InputError, match="no readable image"):
        fit_labelled(mesh, tmp_path)
