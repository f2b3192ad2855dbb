"""`mapmend places train`."""

from pathlib import Path
from typing import Any

import click

from webapp.cli.common import INPUT_FILE, progress_bar, spare_inputs
from webapp.cli.places.match import PHOTOS, recogniser_option
from webapp.cli.training import RESUMES, credit_option, training_options

_MODELS = ["default", "dumapper-1", "dumapper-1-star", "dumapper-2", "dumapper-2-star"]


@click.command(epilog=RESUMES)
@click.argument("places", type=INPUT_FILE, required=False)
@click.argument("photos", type=PHOTOS, required=False)
@training_options(_MODELS, minutes=10)
@click.option(
    "--truth",
    type=INPUT_FILE,
    help="A table of photo and place_id.  [default: truth.csv beside PLACES]",
)
@click.option(
    "--rendered",
    type=click.IntRange(10, 100_000),
    help="Learn afresh from so many rendered photos or shops, in place of files.",
)
@click.option("--start", type=INPUT_FILE, help="Weights to start from, in place of the shipped.")
@click.option("--calibrate", is_flag=True, help="For default: fit only three constants.")
@credit_option
@recogniser_option
def train(output: Path, **options: Any) -> None:
    """Train a model of places.

    The default model learns from PLACES, PHOTOS and their true answers. The DuMappers learn from
    the archived photos that PLACES names. A starred model learns as its plain one does.
    """
    from ml.places.lesson import Lesson
    from ml.runtime.cards import train_words

    lesson = _checked(Lesson(**options))
    spare_inputs("--output", output, *lesson.files)
    files = [file for name in ("places", "photos") if (file := options.pop(name))]
    command = train_words("places", files, options | {"credit": None, "output": output})
    with progress_bar() as progress:
        weights = lesson.train(command, output, progress)
    for name, value in weights.card.scores.items():
        click.echo(f"{name}: {value}")
    click.echo(f"Wrote {output}")


def _checked(lesson: Any) -> Any:
    if bool(lesson.rendered) == bool(lesson.places):
        raise click.UsageError("give either PLACES or --rendered")
    if lesson.model != "default" and (lesson.photos or lesson.truth or lesson.calibrate):
        raise click.UsageError("PHOTOS, --truth and --calibrate go with the default model")
    if lesson.model.startswith("dumapper-1") and lesson.start:
        raise click.UsageError("dumapper-1 always learns afresh, so it takes no --start")
    if lesson.model == "default" and lesson.places and not lesson.photos:
        raise click.UsageError("the default model needs PHOTOS as well as PLACES")
    return lesson
