"""The papers' figures, and a plot of a head's angles over time."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from face_tracker_ros.errors import InputError
from face_tracker_ros.files import replacing

if TYPE_CHECKING:
    from face_tracker_ros.cli.scores import Errors

Panel = Callable[[Axes, "Errors"], None]

_FORMATS = (".png", ".svg", ".pdf")
_ANGLES = ("Heading", "Pitch", "Roll")
_STEP_DEG = 10
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000")  # Okabe and Ito's
_MEASURES = {
    "gaze_deg": ("gaze error (degrees)", 25),
    "landmark_pct": ("landmark error (%)", 20),
    "pose_deg": ("pose error (degrees)", 25),
}


def check_format(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"A plot must end in one of {' '.join(_FORMATS)}, unlike {path}")


def plot_errors(path: Path, trackers: Mapping[str, "Errors"]) -> None:
    """A line for each tracker, in whichever panels the labels allow."""
    first = next(iter(trackers.values()))
    measures = [measure for measure in _MEASURES if not np.isnan(getattr(first, measure)).all()]
    rows: list[list[Panel]] = [[partial(_cumulative, measure) for measure in measures]]
    if any(np.isfinite(errors.quality).any() for errors in trackers.values()):
        rows[0].append(partial(_against_quality, measures[-1]))
    if "pose_deg" in measures:
        rows += [[partial(_against_angle, measure, angle) for angle in range(3)] for measure in reversed(measures)]
    figure = Figure((11 if len(rows[-1]) > 1 else 6.5, 3.3 * len(rows) + 0.6), constrained_layout=True)
    grid = figure.add_gridspec(len(rows), 12)
    for row, panels in enumerate(rows):
        span = 12 // len(panels)
        for column, panel in enumerate(panels):
            axes = figure.add_subplot(grid[row, column * span : (column + 1) * span])
            axes.set_prop_cycle(color=_COLOURS)
            axes.grid(alpha=0.3)
            for errors in trackers.values():
                panel(axes, errors)
    names = [name.replace("$", r"\$") for name in trackers]
    figure.axes[0].legend(figure.axes[0].lines, names, loc="lower right")
    _save(figure, path)


def plot_pose(path: Path, stamps_s: ArrayLike, angles_deg: ArrayLike, true_angles_deg: ArrayLike | None = None) -> None:
    """Yaw, pitch and roll (n, 3) over time, beside the truth if there is one. NaN leaves a gap."""
    stamps = np.asarray(stamps_s, float)
    figure = Figure((9, 6), constrained_layout=True)
    for index, (axes, name) in enumerate(zip(figure.subplots(3, sharex=True), ("Yaw", "Pitch", "Roll"), strict=True)):
        for angles, label, colour, width in ((true_angles_deg, "true", "0.75", 4), (angles_deg, "tracked", "C0", 1.2)):
            if angles is not None:
                axes.plot(stamps - stamps[:1], np.reshape(angles, (-1, 3))[:, index], c=colour, lw=width, label=label)
        axes.set_ylabel(f"{name} (degrees)")
        axes.grid(alpha=0.3)
    figure.axes[0].legend(loc="upper right")
    figure.axes[-1].set_xlabel("Time (s)")
    _save(figure, path)


def _cumulative(measure: str, axes: Axes, errors: "Errors") -> None:
    """Figure 5 of Caunce et al., and figure 3 of Cristinacce and Cootes."""
    label, limit = _MEASURES[measure]
    values = getattr(errors, measure)
    values, thresholds = np.sort(values[~np.isnan(values)]), np.linspace(0, limit, 401)
    axes.plot(thresholds, 100 * np.searchsorted(values, thresholds, "right") / len(values))
    axes.set(xlabel=label.capitalize(), ylabel="Faces within that error (%)", xlim=(0, limit), ylim=(0, 101))


def _against_angle(measure: str, angle: int, axes: Axes, errors: "Errors") -> None:
    """Figures 6 and 7 of Caunce et al. A face counts under the largest of its angles; a cross marks the worst."""
    label, limit = _MEASURES[measure]
    values, steps = getattr(errors, measure), np.round(errors.true_angles_deg / _STEP_DEG)
    counted = (abs(steps[:, angle]) == abs(steps).max(1)) & ~np.isnan(values)
    present = np.unique(steps[counted, angle])
    medians = np.array([np.median(values[counted & (steps[:, angle] == step)]) for step in present])
    worst = np.flatnonzero(medians > limit).tolist()
    axes.plot(present * _STEP_DEG, np.minimum(medians, limit), marker="x", markevery=worst, clip_on=False)
    axes.set(xlabel=f"{_ANGLES[angle]} (degrees)", ylim=(0, limit))
    if angle == 0:
        axes.set_ylabel(f"Median {label}\nx: above {limit}, or missed")


def _against_quality(measure: str, axes: Axes, errors: "Errors") -> None:
    """The median error in each tenth of the reported faces, ordered by the quality that the tracker gave them."""
    values = getattr(errors, measure)
    rated = np.flatnonzero(np.isfinite(values) & np.isfinite(errors.quality))
    tenths = [tenth for tenth in np.array_split(rated[np.argsort(errors.quality[rated])], 10) if len(tenth)]
    axes.plot(*([np.median(column[tenth]) for tenth in tenths] for column in (errors.quality, values)), marker=".")
    axes.update_datalim([(0, 0)])
    axes.set(xlabel="Fit quality", ylabel=f"Median {_MEASURES[measure][0]}", xlim=(0, 1))


def _save(figure: Figure, path: Path) -> None:
    check_format(path)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
