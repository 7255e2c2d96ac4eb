"""The trainer's parts that need no data set."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from face_tracker_ros import InputError
from face_tracker_ros.model import network as spec
from face_tracker_ros.model.archive import save_part
from face_tracker_ros.model.closeups import CROPS, FEATURES, SIZE_PX, load_closeups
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

from face_tracker_ros.training.learned import augment, closeups, courses, export, networks, train  # noqa: E402

SHAPE = ShapeModel.load()
CPU = torch.device("cpu")


class OneFacePool:
    """A bright disc for a head, with a black dot on the outer corner of its right eye."""

    def __init__(self):
        rotation = turned(25, 10, 0)
        points = PX_PER_M * (SHAPE.mean[:SEARCHED] - CENTRE_M) @ rotation[:2].T
        layers = np.full((2, TILE_PX, TILE_PX), 255, np.uint8)
        cv2.circle(layers[0], np.rint(points[36] + (TILE_PX - 1) / 2).astype(int).tolist(), 4, 0, -1)
        labels = (points, np.ones(SEARCHED), rotation, 100.0, np.zeros(len(SHAPE.modes) - IDENTITY_MODES))
        self.tile = [torch.tensor(layers), *(torch.tensor(label, dtype=torch.float32) for label in labels)]
        self.scenes, self.sprites = torch.full((1, 64, 64), 200), torch.zeros(1, 2, 8, 8)

    def draw(self, count):
        return [column.expand(count, *column.shape) for column in self.tile], torch.ones(count, dtype=torch.bool)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_labels_follow_the_image_through_mirroring_roll_zoom_and_shift():
    dice = augment.Dice(32, CPU)
    framing = augment.Framing(dice.uniform(400, 500), dice.uniform(-3, 3), dice.normal(3, 2), dice.chance(1))
    batch = augment.Cutter(OneFacePool(), SHAPE, dice, spec.CROP_PX).cut(framing)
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
    bank, rotation = networks.PatchBank().requires_grad_(False), turned(10, -5, 0)
    bank.patches.normal_(0, 0.3)
    bank.readers.normal_(0, 0.05)
    channels, expected = torch.rand(1, spec.CELLS, spec.CELLS, spec.CHANNELS) * 3, torch.rand(1, SEARCHED, 2) * 110 - 7
    found, readings = (array[0].numpy() for array in bank(channels, expected, -torch.tensor(rotation[2:]).float()))
    matcher = Matcher(bank.patches.numpy(), bank.readers.numpy(), np.tile([1.0, 0, 0], (SEARCHED, 1)))
    matcher.search(channels[0].numpy(), expected[0].double().numpy(), np.ascontiguousarray(rotation))
    assert matcher.targets == pytest.approx(found + readings[:, :2], abs=0.01)
    assert matcher.weights[:, 0] == pytest.approx(np.exp(readings[:, 2]) / np.sqrt(3), rel=0.01)
    assert matcher.visibility == pytest.approx(1 / (1 + np.exp(-readings[:, 5])), abs=0.002)


def test_merging_repeats_each_coarse_cell():
    merge, coarse, fine = networks.Merge(4, 3).eval(), torch.randn(2, 4, 3, 5), torch.randn(2, 3, 6, 10)
    assert torch.equal(merge(coarse, fine), fine + torch.nn.Upsample(scale_factor=2)(merge.squeeze(coarse)))


def studied(course, batch):
    """The networks and their lessons, after a few steps that must lower each lesson's loss."""
    trained, lessons = course.networks(SHAPE), course.lessons(OneFacePool(), SHAPE, batch, CPU)
    optimiser, history = train.Optimiser(trained, CPU), []
    optimiser.rate.fill_(course.peak_rate)
    for _ in range(12):
        torch.manual_seed(1)
        trained.zero_grad()
        step = torch.stack([lesson(trained)[0] for lesson in lessons])
        step.sum().backward()
        optimiser.step()
        history.append(step.detach())
    assert (history[-1] < 0.8 * history[0]).all()
    return trained, lessons


def test_patches_and_proposals_are_learned_and_the_export_computes_the_same(tmp_path):
    trained, lessons = studied(courses.PATCHES, 16)
    crops = lessons[0].crops()[0].grey
    shapes = [(spec.CELLS, spec.CELLS, spec.CHANNELS), (spec.SUMMARY,)]
    graph = spec.Graph(export.quantised(trained.channels, crops, {}), tmp_path, (96, 96), shapes)
    wanted = trained.channels.eval()(crops[:1])[0][0].detach().numpy()
    assert np.std(graph(crops[0, 0].byte().numpy())[0] - wanted) < 0.1 * wanted.std()


def test_close_ups_take_turns_to_centre_on_each_feature():
    batch = closeups.CloseUpLesson(OneFacePool(), SHAPE, augment.Dice(64, CPU)).crops()
    for number, feature in enumerate(FEATURES):
        assert batch.points[number :: len(FEATURES), feature.anchors].mean(1).norm(dim=1).median() < 1.5


def test_close_ups_are_learned_and_their_export_computes_the_same(tmp_path):
    trained, (lesson,) = studied(courses.CLOSE_UPS, 16)
    crops = lesson.crops().grey
    stacks = crops.reshape(-1, 1, CROPS * SIZE_PX, SIZE_PX)
    save_part(tmp_path, "closeups", {"graph": export.quantised(trained, stacks, {})})
    wanted = trained.eval()(crops[:CROPS]).flatten(0, 1).detach().numpy()
    assert load_closeups(tmp_path)(stacks[0, 0].byte().numpy())[0] == pytest.approx(wanted, abs=0.1)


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
