"""Rows by the hundred thousand, as copies of real ones. It needs Django set up."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, cycle, islice, repeat
from typing import Any

from django.core.management.color import no_style
from django.db import connections, transaction
from django.db.models import Max, QuerySet

from webapp.mapdata.sql import bare
from webapp.review.models import Finding, Proposal


def copy(rows: QuerySet[Any], count: int, **columns: Iterable[Any]) -> range:
    """The ids of so many copies of the rows, taken in turn. `columns` give each its own values."""
    return _store(rows.model, list(islice(cycle(_stored(rows)), count)), columns)


def copy_findings(findings: QuerySet[Finding], count: int, **columns: Iterable[Any]) -> range:
    """With their proposals, so that each can be served."""
    findings = findings.order_by("id")
    originals, proposals = list(findings.values_list("id", flat=True)), defaultdict(list)
    current = Proposal.objects.filter(finding__in=findings, current=True)
    for finding, row in zip(current.values_list("finding"), _stored(current), strict=True):
        proposals[finding[0]].append(row)
    first = _next_id(Finding)
    ids = copy(findings, count, fingerprint=map(str, range(first, first + count)), **columns)
    own = [proposals[original] for original in islice(cycle(originals), len(ids))]
    owners = chain.from_iterable(map(repeat, ids, map(len, own)))
    _store(Proposal, list(chain.from_iterable(own)), {"finding": owners})
    return ids


def _stored(rows: QuerySet[Any]) -> list[Any]:
    """As the database has them. An object for each would take ten times as long."""
    names = [field.attname for field in rows.model._meta.concrete_fields]
    return bare(rows.values_list(*names))


def _next_id(model: Any) -> int:
    return model._base_manager.aggregate(last=Max("pk", default=0))["last"] + 1


def _store(model: Any, rows: list[Any], given: dict[str, Iterable[Any]]) -> range:
    fields, database = model._meta.concrete_fields, connections["default"]
    ids = range(first := _next_id(model), first + len(rows))
    if not rows:
        return ids
    columns: dict[Any, Any] = dict(zip(fields, zip(*rows, strict=True), strict=True))
    columns[model._meta.pk] = ids
    for name, values in given.items():
        field = model._meta.get_field(name)
        columns[field] = [field.get_db_prep_save(v, database) for v in islice(values, len(rows))]
    names, slots = (
        ", ".join(f'"{field.column}"' for field in fields),
        ",".join(["%s"] * len(fields)),
    )
    with transaction.atomic(), database.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({slots})",
            list(zip(*columns.values(), strict=True)),
        )
        for statement in database.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)
    return ids
