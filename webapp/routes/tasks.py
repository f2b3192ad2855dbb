"""The jobs. Each writes in transactions that a cancelled job does not get, and can run again."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from ml.errors import InputError
from ml.geo.imagery import describe_imagery
from ml.geo.tracks.archives import Unpacker
from ml.routes.elevation import ElevationModel
from ml.routes.files import route_name
from ml.routes.line import read_line
from ml.routes.models import MODELS
from ml.routes.scenery import Scenery
from ml.routes.segments import segment_ends
from ml.routes.sheet import Sheet
from ml.routes.terrain import Terrain
from webapp.accounts.models import User
from webapp.jobs.runner import Cancelled, Run
from webapp.routes import services
from webapp.routes.models import Route, Source
from webapp.routes.predicting import models_of

Kind = Source.Kind
_MOST_NOTES = 10


def read(run: Run) -> None:
    if not (source := Source.objects.filter(job=run.job).first()):
        raise Cancelled
    if source.kind == Kind.TRACKS:
        return _add_tracks(run, source)
    if source.kind == Kind.EXTRACT:
        Scenery.read(source.path, run.progress).save(source.scenery_path)
    else:
        (Sheet if source.kind == Kind.SHEET else ElevationModel)(source.path)
        source.details = msgspec.to_builtins(describe_imagery(source.path))
    with _writing(run):
        Source.objects.filter(pk=source.pk).update(ready=True, details=source.details)
        services.maps_changed(source.user)
        run.finish()


def survey(run: Run) -> None:
    """Measure the routes that are new, or older than the maps."""
    user = _owner(run)
    terrain = _terrain_of(user)
    ids = list(user.routes.filter(surveyed=False).values_list("id", flat=True))
    for index, route_id in enumerate(ids):
        run.progress("Measuring your routes", index / len(ids))
        for route in (row := user.routes.filter(pk=route_id)):
            recorded, _ = route.lines()
            draped = terrain.draped(recorded)
            route.keep(recorded, draped, terrain.measure(draped))
            with _writing(run):
                row.update(points=route.points, measures=route.measures, surveyed=True)
    with _writing(run):
        services.restart(user, "check")


def split(run: Run, route_id: int) -> None:
    run.progress("Splitting the route", 0)
    user = _owner(run)
    if not (route := user.routes.filter(pk=route_id).first()):
        raise Cancelled
    terrain, (recorded, _) = _terrain_of(user), route.lines()
    segments = [
        services.new_route(f"{route.name[:180]}, part {n}", recorded.part(*ends), parent=route)
        for n, ends in enumerate(segment_ends(terrain.draped(recorded), terrain), 1)
    ]
    with _writing(run):
        if len(segments) > 1 and user.routes.filter(pk=route_id, segments=None).exists():
            services.add_routes(user, segments)
        run.finish({"segments": route.segments.count()})


def check(run: Run) -> dict[str, Any]:
    """Each model's leave-one-out accuracy for each quality."""
    found: dict[str, Any] = {name: {} for name in MODELS}
    for name in MODELS:
        for quality, model in models_of(_owner(run), name).items():
            run.progress("Checking the predictions", 0)
            found[name][quality] = model.leave_one_out()._asdict()
    return found


def _add_tracks(run: Run, source: Source) -> None:
    """Each file of an archive is a route. The upload's row stays only if it has notes."""
    unpacker, routes, notes = Unpacker(source.path), list[Route](), list[str]()
    areas = _terrain_of(source.user).areas
    for file in unpacker.files():
        run.progress(f"Reading {source.name}", unpacker.done)
        name = route_name(file.name if source.name.lower().endswith(".zip") else source.name)
        try:
            line, more = read_line(file, areas)
        except InputError as error:
            notes.append(str(error))
            continue
        routes.append(services.new_route(name, line))
        notes += more
        if len(routes) > services.MAX_ROUTES:
            break
    if not routes:
        raise InputError(notes[0] if notes else f"{source.name}: holds no file of tracks")
    if notes[_MOST_NOTES:]:
        notes[_MOST_NOTES:] = [f"Further notes: {len(notes) - _MOST_NOTES:,}."]
    with _writing(run):
        services.add_routes(source.user, routes)
        services.remove_files(source)
        row = Source.objects.filter(pk=source.pk)
        if notes:
            row.update(ready=True, notes=notes)
        else:
            row.delete()
        run.finish({"routes": [route.pk for route in routes]})


def _terrain_of(user: User) -> Terrain:
    """Newer files lie on top."""
    files = list(user.route_files.filter(ready=True).order_by("-id"))
    return Terrain(
        [Sheet(file.path, file.samples) for file in files if file.kind == Kind.SHEET],
        [ElevationModel(file.path) for file in files if file.kind == Kind.ELEVATION],
        [Scenery.load(file.scenery_path) for file in files if file.kind == Kind.EXTRACT],
    )


def _owner(run: Run) -> User:
    if not run.job.user:
        raise Cancelled
    return run.job.user


@contextmanager
def _writing(run: Run) -> Iterator[None]:
    with services.writing(_owner(run)):
        if not run.row.exists():
            raise Cancelled
        yield
