"""`mapmend routes`: route ratings, on files alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webapp.cli.common import (
    INPUT_FILE,
    OUTPUT_FILE,
    device_option,
    model_option,
    progress_bar,
    spare_inputs,
)

if TYPE_CHECKING:
    from ml.routes.features import Measures
    from ml.routes.predictor import Predictor
    from ml.routes.terrain import Terrain


@click.group()
def routes() -> None:
    """Predict your ratings of routes, on files alone."""


@routes.command()
@click.argument("tracks", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--ratings", required=True, type=INPUT_FILE, help="A CSV of route and qualities.")
@click.option("-o", "--output", required=True, type=OUTPUT_FILE, help="A CSV file.")
@click.option("--topo", type=INPUT_FILE, help="A topographic sheet, as a GeoTIFF.")
@click.option("--legend", type=INPUT_FILE, help="A CSV of class, lat and lon: samples of --topo.")
@click.option("--dem", type=INPUT_FILE, multiple=True, help="Heights: GeoTIFF, .hgt or .hgt.zip.")
@click.option("--map", "extract", type=INPUT_FILE, help="An OpenStreetMap extract.")
@click.option(
    "--corridor",
    type=click.FloatRange(20, 10_000),
    help="Metres on each side of a route.  [default: 250, or 50 pixels of a coarse sheet]",
)
@model_option
@device_option
def rate(
    tracks: Path, ratings: Path, output: Path, model: str, device: str | None, **maps: Any
) -> None:
    """Predict your ratings of every track in the folder TRACKS, from those that you have given.

    The models are default and tree. Both learn in milliseconds, on the CPU whatever the device.
    """
    from ml.routes.features import table_of
    from ml.routes.files import read_ratings, track_files, write_predictions
    from ml.routes.models import learn, model_named
    from ml.tables.writing import check_name

    check_name(output)
    inputs = [ratings, maps["topo"], maps["legend"], maps["extract"], *maps["dem"]]
    predictor, files = model_named(model), track_files(tracks, inputs)
    spare_inputs("--output", output, *inputs, *files.values())
    qualities, given = read_ratings(ratings, files)
    measures = _measured(list(files.values()), _terrain(**maps))
    table = table_of(measures)
    learnt = learn(predictor, table, given)
    write_predictions(output, list(files), table, {name: learnt.get(name) for name in qualities})
    for quality in qualities:
        click.echo("\n".join(_report(quality, learnt.get(quality))))
    click.echo(f"Wrote {output}: {len(files):,} routes")


def _terrain(
    topo: Path | None,
    legend: Path | None,
    dem: Sequence[Path],
    extract: Path | None,
    corridor: float | None,
) -> "Terrain":
    from ml.routes.terrain import Terrain

    maps: dict[str, Any] = {}
    if legend and not topo:
        raise click.BadParameter("it needs --topo", param_hint="--legend")
    if topo:
        from ml.routes.files import read_clicks
        from ml.routes.sheet import Sheet

        maps["sheets"] = [Sheet(topo, Sheet(topo).samples(read_clicks(legend)) if legend else ())]
        if not legend:
            click.echo(f"{topo.name}: read with Garmin's colours; see --legend.", err=True)
    if dem:
        from ml.routes.elevation import ElevationModel

        maps["elevation"] = list(map(ElevationModel, dem))
    if extract:
        from ml.routes.scenery import Scenery

        maps["extracts"] = [Scenery.read(extract)]
    return Terrain(**maps, radius=corridor)


def _measured(files: Sequence[Path], terrain: "Terrain") -> list["Measures"]:
    from ml.routes.files import read_lines
    from ml.routes.legend import PAPER

    measures, notes, undraped = [], list[str](), 0
    with progress_bar() as progress:
        for index, (line, more) in enumerate(read_lines(files, terrain.areas)):
            progress("Measuring the routes", index / len(files))
            measures.append(terrain.measure(draped := terrain.draped(line)))
            notes += more
            undraped += draped is line
    if terrain.elevation and undraped:
        notes.append(f"Routes off the elevation model: {undraped:,} of {len(files):,}.")
    for wanted, names, lack in (
        (True, ["climb"], "without heights, which --dem can give"),
        (terrain.sheets, PAPER, "off the sheet"),
        (terrain.extracts, ["woods"], "off the extract"),
    ):
        if wanted and (count := sum(found.keys().isdisjoint(names) for found in measures)):
            notes.append(f"Routes {lack}: {count:,} of {len(files):,}.")
    for note in notes:
        click.echo(note, err=True)
    return measures


def _report(quality: str, model: "Predictor | None") -> Iterator[str]:
    from ml.routes.tree import Tree

    if model is None:
        yield f"{quality}: no route has a rating, so its column is empty"
        return
    tried, exact, within_one, median = model.leave_one_out()
    checked = (
        f"of {tried} ratings left out in turn, {exact} came back exactly and {within_one} within "
        f"one; your median gets {median} exactly"
    )
    yield f"{quality}: {checked if tried else 'one rating is too few to check'}"
    if isinstance(model, Tree):
        yield from _drawn(model.drawing())


def _drawn(node: dict[str, Any], depth: int = 1) -> Iterator[str]:
    yield f"{'  ' * depth}{node['test']} -> {node['rating']} ({node['routes']} rated)"
    for branch in node["branches"]:
        yield from _drawn(branch, depth + 1)
