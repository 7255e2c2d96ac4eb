"""`face-tracker build` and `face-tracker validate`."""

from pathlib import Path
from typing import Any

import click

from face_tracker_ros.model.archive import SHIPPED

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)


ANEW, ONWARDS = (64000, 768), (2400, 64)
"""The default steps and batch. Going on from a model, they take two cores well under an hour."""


@click.command()
@click.argument("data", type=FOLDER, required=False)
@click.option("--from", "start", metavar="MODEL", help="Go on from this model folder, or from 'shipped'.")
@click.option("--out", type=NEW_FOLDER, default="face_model", show_default=True, help="The model folder to write.")
@click.option("--work", type=NEW_FOLDER, help="Labels and checkpoints; run again to resume.  [default: OUT.work]")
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
    help=f"Training steps.  [default: {ANEW[0]}; with --from, {ONWARDS[0]}]",
)
@click.option(
    "--batch",
    type=click.IntRange(16, 4096),
    help=f"Crops in each step: a multiple of 8.  [default: {ANEW[1]}; with --from, {ONWARDS[1]}]",
)
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option(
    "--minutes",
    type=click.FloatRange(0, min_open=True),
    help="Fit the training into this time. Such a run is not repeatable.",
)
def build(start: str | None, work: Path | None, steps: int | None, batch: int | None, **settings: Any) -> None:
    """Build a model from the training sets in DATA, or adapt one to your own images.

    With --from and --labelled, DATA may be left out.
    """
    model = SHIPPED if start == "shipped" else FOLDER(start) if start else None
    if not (settings["data"] or (model and settings["labelled"])):
        raise click.UsageError("Give the training sets as DATA, or both --from and --labelled")
    if model and model.resolve() == settings["out"].resolve():
        raise click.BadParameter("it would replace the model of --from", param_hint="--out")
    if batch and batch % 8:
        raise click.BadParameter("it must be a multiple of 8", param_hint="--batch")
    usual_steps, usual_batch = ONWARDS if model else ANEW
    settings |= {"start": model, "steps": steps or usual_steps, "batch": batch or usual_batch}
    settings["work"] = work or Path(f"{settings['out'].resolve()}.work")
    try:
        from face_tracker_ros.training.recipe import Recipe

        Recipe(**settings).build()
    except ModuleNotFoundError as error:
        raise click.ClickException(f'{error}. Install the training extra: pip install ".[training]"') from error


@click.command()
@click.argument("data", type=FOLDER, required=False)
@click.option("--work", type=FOLDER, required=True, help="The work folder of a build.")
@click.option("--model", type=FOLDER, help="The model folder. The default is the shipped one.")
def validate(data: Path | None, work: Path, model: Path | None) -> None:
    """Measure a model on what a build held out of training: from DATA, and of your own images."""
    from face_tracker_ros.training.validation import report

    for line in report(data, work, model or SHIPPED):
        click.echo(line)
