"""`mapmend places match`."""

from contextlib import closing
from pathlib import Path

import click

from webapp.cli.common import (
    INPUT_FILE,
    OUTPUT_FILE,
    device_option,
    model_option,
    progress_bar,
    spare_inputs,
)

PHOTOS = click.Path(exists=True, path_type=Path)
recogniser_option = click.option(
    "--recogniser",
    type=INPUT_FILE,
    help="A PaddleOCR recognition model in ONNX, for scripts such as Cyrillic, Arabic or Thai.",
)


@click.command()
@click.argument("places", type=INPUT_FILE)
@click.argument("photos", type=PHOTOS)
@click.option("-o", "--output", required=True, type=OUTPUT_FILE, help="The CSV to write.")
@click.option("--thorough", is_flag=True, help="Rank every sign, and read phones, sites and hours.")
@model_option
@recogniser_option
@device_option
def match(
    places: Path,
    photos: Path,
    output: Path,
    thorough: bool,
    model: str,
    recogniser: Path | None,
    device: str | None,
) -> None:
    """Rank the PLACES that each of the PHOTOS may show.

    PLACES is a table of id, name, lat and lon, or a GeoJSON or OSM file. PHOTOS is a table of
    photo, lat and lon, or a folder of photos with GPS in their EXIF.

    The models are default, dumapper-1, dumapper-1-star, dumapper-2 and dumapper-2-star.
    """
    from ml.places.batch import match_all, write_matches
    from ml.places.gazetteer import read_places
    from ml.places.models import load_matcher
    from ml.places.queries import read_queries
    from ml.tables.writing import check_name

    check_name(output)
    spare_inputs("--output", output, places, photos, recogniser, Path(model))
    unplaced: list[str] = []
    table, queries = read_places(places), read_queries(photos, unplaced)
    matcher, matches = load_matcher(model, recogniser, device), []
    with progress_bar() as progress, closing(match_all(matcher, table, queries, thorough)) as found:
        for signs in found:
            matches.append(signs)
            progress("Matching", len(matches) / len(queries))
    write_matches(queries, matches, output, thorough)
    if unplaced:
        named = ", ".join(unplaced[:10]) + " and more" * (len(unplaced) > 10)
        note = f"Photos without a GPS position were left out: {len(unplaced):,} ({named})."
        click.echo(f"Note: {note}", err=True)
    new = sum(sign.is_new for signs in matches for sign in signs)
    click.echo(f"Wrote {output}: {len(queries):,} photos; {new:,} signs are not in the table")
