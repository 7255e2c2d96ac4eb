"""Fails on a clear loss of accuracy on a sample of the evaluation sets: sample.py FOLDER

FOLDER has the sets in eval/ and their scorer in tools/. The limits leave room for another processor's rounding.
"""

import csv
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

CHECKS = [
    ("scan/cabin", {"pose_median_deg": (0, 3.9), "pose_within_10_pct": (91, 100), "pose_wrong_pct": (0, 1)}),
    ("biwi/biwi19", {"pose_median_deg": (0, 3.3), "pose_within_10_pct": (96, 100)}),
    ("bioid", {"landmark_median_pct": (0, 3.3), "landmark_failed_pct": (0, 1)}),
    ("columbia", {"gaze_median_deg": (0, 6.7), "gaze_given_pct": (96, 100), "gaze_gain_yaw": (0.75, 1.2)}),
]
ONE_STILL_IN = 5


def figures(shared: Path, name: str, scratch: Path) -> dict[str, float]:
    place, truth, result = shared / "eval" / name, scratch / "truth.csv", scratch / "result.csv"
    if place.is_dir():
        header, *rows = (place / "truth.csv").read_text().splitlines()
        truth.write_text("\n".join([header, *rows[::ONE_STILL_IN]]))
        (scratch / "images").mkdir()
        for row in csv.DictReader(truth.read_text().splitlines()):
            (scratch / "images" / row["file"]).symlink_to(place / "images" / row["file"])
        inputs, camera = [scratch / "images", "--stills"], place / "camera.yaml"
    else:
        inputs, truth, camera = [place.with_suffix(".mp4")], place.with_suffix(".csv"), place.with_name("camera.yaml")
    subprocess.run(
        ["face-tracker", "track", *inputs, *["--camera", camera] * camera.exists(), "--out", result], check=True
    )
    return json.loads(subprocess.check_output([sys.executable, shared / "tools" / "score.py", truth, result]))


def main(shared: Path) -> None:
    losses = 0
    for name, limits in CHECKS:
        with TemporaryDirectory() as scratch:
            measured = figures(shared, name, Path(scratch))
        for figure, (least, most) in limits.items():
            lost = not least <= measured.get(figure, -1) <= most
            print(f"{name}: {figure} {measured.get(figure)}{f', outside {least} to {most}' * lost}")
            losses += lost
    sys.exit(losses)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
