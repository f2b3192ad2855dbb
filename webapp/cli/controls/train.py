"""`mapmend controls train`."""

from pathlib import Path
from typing import Any

import click

from webapp.cli.common import INPUT_FILE, progress_bar, spare_inputs
from webapp.cli.controls.inputs import map_and_traces, print_notes, read_inputs
from webapp.cli.training import RESUMES, credit_option, training_options


@click.command(epilog=RESUMES)
@training_options(["default", "vgg19"], minutes=10)
@click.option(
    "--labels",
    type=INPUT_FILE,
    help="A table of lat, lon, bearing and label.  [default: labels.csv beside MAP]",
)
@credit_option
@click.option(
    "--backbone", type=click.Choice(["vgg19", "resnet18"]), help="For vgg19: another network."
)
@click.option("--backbone-weights", type=INPUT_FILE, help="For vgg19: a file of ImageNet weights.")
@click.option("--freeze", is_flag=True, help="For vgg19: train only the last layers, as on a CPU.")
@map_and_traces
def train(
    output: Path,
    labels: Path | None,
    model: str,
    minutes: float,
    seed: int,
    credit: tuple[str, ...],
    device: str | None,
    **inputs: Any,
) -> None:
    """Train a model of controls on MAP, the GPS TRACES of vehicles, and known labels."""
    from ml.controls.lesson import Lesson
    from ml.runtime.cards import card_for, train_words
    from ml.runtime.device import check_device
    from ml.runtime.progress import portion

    paper = {n: v for n in ("backbone", "backbone_weights", "freeze") if (v := inputs.pop(n))}
    if paper and model != "vgg19":
        raise click.UsageError(f"--{next(iter(paper)).replace('_', '-')} goes with --model vgg19")
    check_device(device)
    labels = labels or inputs["source"].with_name("labels.csv")
    if not labels.is_file():
        raise click.BadParameter("name a table of known controls", param_hint="--labels")
    spare_inputs("--output", output, labels, paper.get("backbone_weights"))
    files = [inputs["source"], *inputs["traces"]]
    given = {"labels": labels, "model": model, **paper, "minutes": minutes, "seed": seed}
    command = train_words("controls", files, given | {"output": output})
    card = card_for([*files, labels], credit, command, minutes, seed)
    with progress_bar() as progress:
        lesson = Lesson.of(*read_inputs(output, portion(progress, 0, 0.05), **inputs), labels, card)
        if model == "vgg19":
            from ml.controls.paper.training import train as train_paper

            weights = train_paper(
                lesson, output, device=device, progress=portion(progress, 0.05, 1), **paper
            )
        else:
            from ml.controls.default.training import train as train_default

            weights = train_default(lesson, output, portion(progress, 0.05, 1))
    print_notes(lesson.tracks)
    click.echo("On areas held out:\nthreshold  coverage  accuracy")
    for row in weights.card.scores["held_out_areas"]["coverage"]:
        accuracy = "" if row["accuracy"] is None else f"{row['accuracy']:.1%}"
        click.echo(f"{row['threshold']:9.0%}{row['coverage']:10.1%}{accuracy:>10}")
    click.echo(f"Wrote {output}")
