"""Labelled approaches as a table or a layer of points."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec

from ml.controls.approaches import Approach
from ml.errors import InputError
from ml.files import whole_file
from ml.tables.writing import write_table

_COLUMNS = ("lat", "lon", "bearing", "label", "confidence", "passes", "node", "way", "direction")


def check_output(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".geojson"):
        raise InputError(f"{path.name}: the name of the output ends in .csv or .geojson")


def write_approaches(approaches: Sequence[Approach], path: Path) -> None:
    check_output(path)
    if path.suffix.lower() == ".csv":
        write_table(path, _COLUMNS, map(attrgetter(*_COLUMNS), approaches))
        return
    with whole_file(path) as scratch:
        scratch.write_bytes(msgspec.json.encode(point_layer(approaches)))


def point_layer(approaches: Sequence[Approach]) -> dict[str, Any]:
    """GeoJSON with a point for each approach, set back from its junction to keep them apart."""
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": approach.line[-2:][0]},
            "properties": {name: getattr(approach, name) for name in (*_COLUMNS, "street")},
        }
        for approach in approaches
    ]
    return {"type": "FeatureCollection", "features": features}
