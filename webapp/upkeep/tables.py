"""A table's rows in a form that is the same for SQLite and PostgreSQL."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import msgspec
from django.db import connection, models, transaction
from django.db.models.functions import Cast

from webapp.mapdata.rows import batches, insert

_ROWS = 2000
_LENGTH = struct.Struct("<Q")
_PLAIN = (
    models.IntegerField,
    models.FloatField,
    models.CharField,
    models.TextField,
    models.BinaryField,
    models.BooleanField,
    models.JSONField,
)

Table = type[models.Model]


@contextmanager
def snapshot() -> Iterator[None]:
    """Reads in here see one moment, and hold up no writer."""
    sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        # Not `atomic`, which takes SQLite's write lock.
        cursor.execute("BEGIN" if sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            cursor.execute("SELECT COUNT(*) FROM django_migrations")  # the moment is the first read
            yield
        finally:
            cursor.execute("ROLLBACK")


def columns_of(table: Table) -> list[str]:
    return [field.attname for field in table._meta.concrete_fields]


def dump(table: Table, file: IO[bytes]) -> int:
    """Batches of rows as MessagePack, each after its length. Returns the number of rows."""
    columns: list[Any] = [
        # As text, since MessagePack cannot hold every JSON number.
        Cast(f.attname, models.TextField()) if isinstance(f, models.JSONField) else f.attname
        for f in table._meta.concrete_fields
    ]
    rows, count = table._base_manager.order_by().values_list(*columns).iterator(_ROWS), 0
    for batch in batches(rows, _ROWS):
        packed = msgspec.msgpack.encode(batch)
        file.write(_LENGTH.pack(len(packed)) + packed)
        count += len(batch)
    return count


def load(table: Table, columns: list[str], file: IO[bytes]) -> int:
    assert transaction.get_connection().in_atomic_block, "references are checked at the end"
    fields: list[Any] = [table._meta.get_field(column) for column in columns]
    converters = [(at, _converter(f)) for at, f in enumerate(fields) if not isinstance(f, _PLAIN)]
    count = 0
    while length := file.read(_LENGTH.size):
        batch = msgspec.msgpack.decode(file.read(*_LENGTH.unpack(length)))
        for at, convert in converters:
            for row in batch:
                row[at] = None if row[at] is None else convert(row[at])
        insert(table, " ".join(field.column for field in fields), batch)
        count += len(batch)
    return count


def last_id(table: Table) -> int:
    """The highest id ever given, which must not be given again even if its row is gone."""
    if not isinstance(table._meta.pk, models.AutoField):
        return 0
    query = {
        "sqlite": "SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s",
        "postgresql": "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))",
    }
    with connection.cursor() as cursor:
        cursor.execute(query[connection.vendor], [table._meta.db_table])
        return cursor.fetchone()[0] or 0


def continue_after(table: Table, id_: int) -> None:
    name = table._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [name])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [name, id_])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [name, id_])


def _converter(field: Any) -> Callable[[Any], Any]:
    if field.is_relation:
        target = field.target_field
        return (lambda id_: id_) if isinstance(target, _PLAIN) else _converter(target)
    database = transaction.get_connection()  # `connection` would look it up for each cell
    return lambda cell: field.get_db_prep_save(field.to_python(cell), database)
