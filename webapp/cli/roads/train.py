"""`mapmend roads train`."""

from pathlib import Path
from pkgutil import resolve_name

import click

from webapp.cli.common import progress_bar, spare_inputs
from webapp.cli.training import RESUMES, training_options

TRAINERS = {
    "default": "ml.roads.inpaint.strokes.training:train",
    "finder": "ml.roads.locate.training:train",
    "curves": "ml.roads.mend.training:train",
    "extracted": "ml.roads.extracted.training:train",
    "glcic": "ml.roads.inpaint.paper.training:train_glcic",
    "glcrc": "ml.roads.inpaint.paper.training:train_glcrc",
    "glcrc-l": "ml.roads.inpaint.paper.training:train_glcrc_l",
}
"""Each names a `train(sources, output, *, minutes, seed, device, progress)` that writes weights."""


@click.command(epilog=RESUMES)
@click.argument("data", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@training_options(list(TRAINERS), minutes=30)
def train(
    data: tuple[Path, ...], output: Path, model: str, minutes: float, seed: int, device: str | None
) -> None:
    """Train a road model on sound DATA: road masks, OpenStreetMap files, or folders of them."""
    spare_inputs("--output", output, *data)
    with progress_bar() as progress:
        resolve_name(TRAINERS[model])(
            list(data), output, minutes=minutes, seed=seed, device=device, progress=progress
        )
    click.echo(f"Wrote {output}")
