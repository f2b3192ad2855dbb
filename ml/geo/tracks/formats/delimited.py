"""CSV, as `ml.tables` reads it."""

from functools import partial
from itertools import islice
from pathlib import Path

from ml.geo.tracks.mapping import known_names
from ml.geo.tracks.options import TrackOptions
from ml.geo.tracks.points import Tracks
from ml.geo.tracks.table import SAMPLE_ROWS, Table, line_of, tracks_of
from ml.tables.blocks import Batches, in_batches
from ml.tables.layout import layout_of


def read(path: Path, options: TrackOptions) -> Tracks:
    layout = layout_of(path, partial(known_names, options=options), path.name)
    sample = [cells for _, cells in islice(layout.records(), SAMPLE_ROWS)]
    place_of = partial(line_of, path, layout.header_line)

    def tracks(batches: Batches) -> Tracks:
        table = Table(path.name, layout.header, sample, batches, place_of, layout.decimal_comma)
        return tracks_of(table, options)

    return in_batches(layout, tracks)
