"""Plain SQL for the queries behind every decision and every next finding.

The ORM takes ten times longer to write one of them than the database takes to answer it.
"""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Aggregate, Model, QuerySet

M = TypeVar("M", bound=Model)

MAX_ID = 2**63 - 1


class Listed(Aggregate):
    """A line for each row. `counted` takes half as long over them as a `GROUP BY` does."""

    function = "GROUP_CONCAT"
    template = "%(function)s(%(expressions)s, '\n')"

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, function="STRING_AGG")


def counted(lines: str | None) -> Counter[str]:
    return Counter((lines or "").splitlines())


def listed(numbers: Iterable[Any]) -> str:
    """Integers as the right side of an `IN`. Binding each one is far slower."""
    return f"({','.join(map(str, map(int, numbers))) or 'NULL'})"


def select(sql: str, *values: Any) -> list[Any]:
    with _executed(sql, values) as cursor:
        return cursor.fetchall()


def bare(rows: QuerySet[Any, Any]) -> list[Any]:
    """A `values_list` as the database gives it: JSON is text, and true may be 1.

    Converting each value takes the ORM longer than the query, once there are thousands.
    """
    sql, values = rows.query.sql_with_params()
    return select(sql, *values)


def update(sql: str, *values: Any) -> int:
    with _executed(sql, values) as cursor:
        return cursor.rowcount


def load(model: type[M], where: str, *values: Any) -> list[M]:
    """The model's objects. `where` is all that follows the name of its table."""
    columns, converters = _reading(model)
    found = []
    for row in select(f"SELECT {columns} FROM {model._meta.db_table} {where}", *values):
        fields = list(row)
        for at, column, convert in converters:
            fields[at] = convert(fields[at], column, connection)
        found.append(model.from_db(DEFAULT_DB_ALIAS, (), fields))
    return found


@cache
def _reading(model: type[Model]) -> tuple[str, list[tuple[int, Any, Any]]]:
    table = model._meta.db_table
    columns: list[Any] = [field.get_col(table) for field in model._meta.concrete_fields]
    converters = [
        (at, column, convert)
        for at, column in enumerate(columns)
        for convert in connection.ops.get_db_converters(column)
        + column.get_db_converters(connection)
    ]
    return ", ".join(f'{table}."{column.target.column}"' for column in columns), converters


def _executed(sql: str, values: Iterable[Any]) -> Any:
    database = connections[DEFAULT_DB_ALIAS]
    adapt, cursor = database.ops.adapt_datetimefield_value, database.cursor()
    cursor.execute(sql, [adapt(each) if isinstance(each, datetime) else each for each in values])
    return cursor
