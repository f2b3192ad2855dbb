"""A person's models. They are learnt for each request, so they are never behind a rating."""

from typing import Any

import msgspec

from ml.routes.features import table_of
from ml.routes.models import MODELS, learn
from ml.routes.predictor import Predictor
from webapp.accounts.models import User
from webapp.mapdata.sql import bare
from webapp.routes.models import Route

_JSON_FIELDS = ("ratings", "measures", "outline")


def models_of(user: User, name: str) -> dict[str, Predictor]:
    """For each quality that they have rated."""
    rated = user.routes.exclude(ratings={}).order_by("id").values_list("measures", "ratings")
    table = table_of([measures for measures, _ in rated])
    return learn(MODELS[name], table, [ratings for _, ratings in rated])


def listed(user: User, name: str) -> list[dict[str, Any]]:
    rows = user.routes.order_by("id").values_list("id", "parent", "name", *_JSON_FIELDS)
    routes = [
        {"id": id_, "parent": parent, "name": title, "predictions": {}}
        | dict(zip(_JSON_FIELDS, map(msgspec.json.decode, texts), strict=True))
        for id_, parent, title, *texts in bare(rows)
    ]
    table = table_of([route["measures"] for route in routes])
    for quality, model in learn(MODELS[name], table, [r["ratings"] for r in routes]).items():
        for route, prediction in zip(routes, model.predict(table), strict=True):
            route["predictions"][quality] = prediction._asdict()
    return routes


def explained(route: Route, name: str) -> dict[str, dict[str, Any]]:
    table, found = table_of([route.measures]), {}
    for quality, model in models_of(route.user, name).items():
        [prediction] = model.predict(table)
        reasons = model.reasons(table[0], prediction.rating)
        found[quality] = prediction._asdict() | {"reasons": reasons}
    return found
