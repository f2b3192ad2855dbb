"""A GeoPackage is a database, whose views, computed columns and triggers are programs.

Plain SQLite runs the first two before GDAL does. It has none of GDAL's functions, and can be
stopped. Triggers that writing a layer would set off are dropped.
"""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from ml.archives import Room
from ml.errors import InputError
from ml.geo.definitions import check_definition

_SECONDS, _SECONDS_PER_MB = 1, 0.1
_ROW_BYTES = 16
_TABLES = "SELECT name FROM sqlite_master WHERE type = 'view' OR type = 'table' AND rootpage > 0"
_TRIGGERS = """
    SELECT name FROM sqlite_master WHERE type LIKE 'trigger' AND (
        tbl_name LIKE 'gpkg%' OR tbl_name LIKE 'rtree%'
        OR NOT EXISTS (SELECT 1 FROM gpkg_contents WHERE table_name = tbl_name COLLATE NOCASE)
    )
"""
"""All but those on layers, which keep a layer's index right when someone else edits it."""


def check_package(path: Path, file_name: str) -> None:
    """`path` is a copy, since it may be changed."""
    size, room = path.stat().st_size, Room(path, name=file_name)
    deadline = time.thread_time() + _SECONDS + _SECONDS_PER_MB * size / 2**20
    try:
        with closing(sqlite3.connect(path)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(size, 2**30))
            database.set_progress_handler(lambda: time.thread_time() > deadline, 1000)
            for (table,) in database.execute(_TABLES).fetchall():
                room.take(_size_of(database, table))
            for row in database.execute("SELECT * FROM gpkg_spatial_ref_sys"):
                for cell in row:
                    text = cell.decode("latin-1") if isinstance(cell, bytes) else str(cell)
                    check_definition(text, file_name)
            for (trigger,) in database.execute(_TRIGGERS).fetchall():
                database.execute(f"DROP TRIGGER {_quoted(trigger)}")
    except sqlite3.Error as error:
        raise InputError(
            f"{file_name}: the file is cut short or damaged, or has a view that cannot be read "
            f"quickly and by itself ({error})"
        ) from error


def _size_of(database: sqlite3.Connection, table: str) -> float:
    columns = database.execute("SELECT name FROM pragma_table_xinfo(?)", [table])
    sums = "".join(f", total(length(CAST({_quoted(name)} AS BLOB)))" for (name,) in columns)
    return sum(
        database.execute(f"SELECT {_ROW_BYTES} * count(*){sums} FROM {_quoted(table)}").fetchone()
    )


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
