"""The first paper's sweep of the artificial driver through heading, pitch and roll (Caunce et al., section 7)."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import product, takewhile
from pathlib import Path

import click
import numpy as np
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from face_tracker_ros import Camera, Face, FaceTracker, InputError
from face_tracker_ros.cli.options import PATH, Options
from face_tracker_ros.files import replacing
from face_tracker_ros.pts import NAMED_POINTS
from face_tracker_ros.recordings.reading import DecodedFrame
from face_tracker_ros.recordings.writers.columns import QUATERNION
from face_tracker_ros.recordings.writers.formats import Output
from face_tracker_ros.recordings.writers.table import Table
from face_tracker_ros.synthetic import driver
from face_tracker_ros.synthetic.motion import turned
from face_tracker_ros.synthetic.people import Expression
from face_tracker_ros.tracking.findings import Findings

LIMITS_DEG = {"heading": 90, "pitch": 60, "roll": 90}
STEP_DEG = 10
TOLERANCE_DEG = 10
CAMERA = Camera.default(640, 480, 40)
PIVOT_M = np.array([-0.08, 0.0, -0.02])
PIVOT_DISTANCE_M = 0.63
"""The pupils are then about 100 pixels apart, as in the paper."""
TRUTH_COLUMNS = (
    "frame",
    "tx",
    "ty",
    "tz",
    *QUATERNION,
    "scale",
    *(f"{a}{i}" for i in range(NAMED_POINTS) for a in "xy"),
)


def sweep(people: int) -> Iterator[tuple[str, int, driver.Shot]]:
    """Each person turns about each axis in each direction, as a sequence that starts at zero."""
    for person in tqdm(range(people), unit="person", disable=None):
        subject = driver.ArtificialDriver(person)
        for (axis, (name, limit)), sign in product(enumerate(LIMITS_DEG.items()), (1, -1)):
            for step, angle in enumerate(range(0, sign * (limit + 1), sign * STEP_DEG)):
                angles = angle * np.eye(3)[axis]
                rotation = turned(*angles)
                translation = (0, 0, PIVOT_DISTANCE_M) - rotation @ PIVOT_M
                image, landmarks = subject.render(CAMERA, rotation, translation, body=turned(*angles / 2))
                yield (
                    name,
                    angle,
                    driver.Shot(image, step / driver.RATE_HZ, rotation, translation, landmarks, Expression()),
                )


def error_deg(faces: list[Face], truth: driver.Shot) -> float:
    """The whole angle between the two rotations, with no offset removed. A frame with no pose has the largest."""
    if not faces or faces[0].pose is None:
        return 180.0
    return float(np.degrees((faces[0].pose.rotation.inv() * Rotation.from_matrix(truth.rotation)).magnitude()))


def truth_row(index: int, truth: driver.Shot, scale_px: float) -> list[float]:
    quaternion = Rotation.from_matrix(truth.rotation).as_quat()
    return [index, *np.round([*truth.translation, *quaternion, scale_px, *truth.landmarks[:NAMED_POINTS].ravel()], 6)]


def summary(errors: dict[int, list[float]]) -> dict[str, object]:
    """The median at each angle, and the unbroken range about zero in which it is within the tolerance."""
    medians = {angle: float(np.median(errors[angle])) for angle in sorted(errors)}
    sides = (sorted((angle for angle in medians if sign * angle >= 0), key=abs) for sign in (-1, 1))
    ends = [max(takewhile(lambda angle: medians[angle] < TOLERANCE_DEG, side), key=abs, default=None) for side in sides]
    return {"range_deg": ends, "median_error_deg": {angle: round(median, 1) for angle, median in medians.items()}}


@click.command()
@click.option("--config", type=PATH, metavar="YAML", help="A parameter file.")
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Set one parameter. Repeatable.")
@click.option("--people", default=20, show_default=True, type=click.IntRange(1))
@click.option("--out", type=PATH, metavar="FOLDER", required=True, help="Gets truth.csv and result.csv.")
def main(config: Path | None, settings: tuple[str, ...], people: int, out: Path) -> None:
    """Print, as JSON, the median pose error at each angle and the range in which it is under 10 degrees.

    To plot it: face-tracker evaluate FOLDER --labels FOLDER/truth.csv --result FOLDER/result.csv --raw --plot FILE
    """
    errors: dict[str, dict[int, list[float]]] = {name: defaultdict(list) for name in LIMITS_DEG}
    try:
        tracker = FaceTracker(Options(config=config, settings=settings).tracker_config(), CAMERA)
        out.mkdir(parents=True, exist_ok=True)
    except (InputError, OSError) as error:
        raise click.ClickException(str(error)) from error
    with ExitStack() as files:
        results = files.enter_context(Output(out / "result.csv", Table, live=False))
        truths = csv.writer(
            files.enter_context(files.enter_context(replacing(out / "truth.csv")).open("w", newline=""))
        )
        truths.writerow(TRUTH_COLUMNS)
        for index, (name, angle, truth) in enumerate(sweep(people)):
            if angle == 0:
                tracker.reset()
                scale_px = float(np.linalg.norm(truth.landmarks[68] - truth.landmarks[69]))
            faces = tracker.process(truth.image, truth.stamp_s)
            errors[name][angle].append(error_deg(faces, truth))
            results.write(DecodedFrame(index, "", round(1e9 * truth.stamp_s)), Findings.of(tracker, faces))
            truths.writerow(truth_row(index, truth, scale_px))
    click.echo(json.dumps({name: summary(by_angle) for name, by_angle in errors.items()}))


if __name__ == "__main__":
    main()
