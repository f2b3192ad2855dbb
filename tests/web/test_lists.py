"""No list makes a query for each row, and the benchmark of everything leaves nothing out."""

from functools import partial

from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.everything import asking, commands
from benchmarks.everything.crowding import Crowd
from tests.web.access.table import TRIES, address, every_sort_of_row
from tests.web.test_roles import EVERYWHERE
from webapp.projects.news import news_for


def test_the_benchmark_times_every_command_and_address():
    assert [*commands.untimed(), *asking.untimed()] == []


def queries_of(ask):
    ask()  # some things are read only once
    with CaptureQueriesContext(connection) as queries:
        ask()
    return len(queries)


def test_no_reply_takes_more_queries_for_more_rows(project, admin, mapper, tmp_path):
    ids = every_sort_of_row(admin, mapper, tmp_path)
    labelled = project.training_sets.create(kind="roads")
    labelled.labels.create(decision_id=ids["decisions"], outcome="accepted", held_out=False)
    project.versions.update(training_set=labelled)
    admin.client.force_login(admin.user)
    asks = {
        route: partial(admin.client.get, address(route, project.pk, ids), EVERYWHERE)
        for route, method in TRIES
        if method in ("GET", "ANY") and route != "api/schema"
    } | {"the socket": lambda: news_for(project.pk, {"admin"})}

    counts = []
    for fillings in (1, 3):
        for _ in range(fillings):
            Crowd(project, admin.user, share=4e-5).fill()
        counts.append({route: queries_of(ask) for route, ask in asks.items()})
    few, many = counts
    assert {route: (few[route], many[route]) for route in asks if many[route] > few[route]} == {}
    assert len(admin.get("members")) > 4
    assert admin.get(f"models/{ids['models']}/labels")["count"] > 4
