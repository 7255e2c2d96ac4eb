"""`face-tracker build` and `face-tracker validate`."""

from pathlib import Path
from typing import Any

import click

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("data", type=FOLDER)
@click.option("--out", type=NEW_FOLDER, required=True, help="The model folder to write.")
@click.option("--work", type=NEW_FOLDER, required=True, help="Labels and checkpoints. Run again to resume.")
@click.option(
    "--teacher",
    "teacher_task",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="MediaPipe's face_landmarker.task, which gives the first labels.",
)
@click.option("--labelled", type=FOLDER, multiple=True, help="A folder of your own images with .pts files.")
@click.option("--pts-origin", type=click.IntRange(0, 1), default=0, help="The first pixel's number in those files.")
@click.option(
    "--steps",
    type=click.IntRange(1),
    default=64000,
    help="Training steps, over all rounds. Close-ups take half as many.",
)
@click.option("--batch", type=click.IntRange(16, 4096), default=768, help="Crops in each step: a multiple of 8.")
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option(
    "--minutes",
    type=click.FloatRange(0, min_open=True),
    help="Fit the training into this time. Such a run is not repeatable.",
)
def build(**settings: Any) -> None:
    """Build the whole model from the training sets in DATA."""
    if settings["batch"] % 8:
        raise click.BadParameter("it must be a multiple of 8", param_hint="--batch")
    try:
        from face_tracker_ros.training.recipe import Recipe

        Recipe(**settings).build()
    except ModuleNotFoundError as error:
        raise click.ClickException(f'{error}. Install the training extra: pip install ".[training]"') from error


@click.command()
@click.argument("data", type=FOLDER)
@click.option("--work", type=FOLDER, required=True, help="The work folder of a build from DATA.")
@click.option("--model", type=FOLDER, help="The model folder. The default is the shipped one.")
def validate(data: Path, work: Path, model: Path | None) -> None:
    """Measure a model on the photographs, backgrounds and people held out of training."""
    from face_tracker_ros.model.archive import SHIPPED
    from face_tracker_ros.training.validate import report

    for line in report(data, work, model or SHIPPED):
        click.echo(line)
