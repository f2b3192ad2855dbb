"""Every command, endpoint and page, on small and large inputs, the slowest first.

`only` is searched for in "SORT SIZE NAME", such as "request large GET /api/projects/P/map".
"""

import os
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any

import django

from benchmarks.browser import chromium
from benchmarks.everything import commands
from benchmarks.everything.commands import Commands
from benchmarks.everything.inputs import Inputs
from benchmarks.everything.record import Record
from benchmarks.installation import Installation

NEEDS_DATA = False
SIZES: dict[str, Any] = {
    "small": {"towns": 1, "trips": 900, "pixels": 1024}
    | {"photos_taken": 4, "places_listed": 50, "files_in_a_folder": 8},
    "large": {"towns": 25, "trips": 1200, "pixels": 6144}
    | {"photos_taken": 30, "places_listed": 20_000, "files_in_a_folder": 300},
}
SHARES = {"small": 0.002, "large": 1}
"""Of the rows that `crowding.FULL` lists."""


def run(data: Path, only: str = "") -> dict[str, Any]:
    record = Record(only)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        start_django(folder / "data")
        from benchmarks.everything import asking

        if missing := [*commands.untimed(), *asking.untimed()]:
            sys.exit(f"The benchmark does not time: {', '.join(missing)}")
        commands.time_help(record)
        commands.time_demo(record)
        sizes = {size: inputs_of(size, folder, data) for size in SIZES}
        for size, inputs in sizes.items():
            on_files = Commands(record, size, inputs, inputs.folder)
            on_files.time(*commands.ON_FILES, *commands.TRAINING)
        if data.is_dir():
            Commands(record, "real", commands.real_files(data), folder).time(*commands.ON_FILES)
        _time_installation(record, {s: i for s, i in sizes.items() if _needs_project(record, s)})
    return record.report()


def start_django(data: Path) -> None:
    """On the installation's database. Playwright's event loop shares this thread, harmlessly."""
    os.environ.update(DJANGO_SETTINGS_MODULE="webapp.site.settings", DJANGO_ALLOW_ASYNC_UNSAFE="1")
    for name in [name for name in os.environ if name.startswith("MAPMEND_")]:
        del os.environ[name]
    os.environ["MAPMEND_DATA"] = str(data)
    django.setup()


def inputs_of(size: str, folder: Path, data: Path) -> Inputs:
    (folder / size).mkdir()
    city = data / "osm/porto.osm.pbf"
    return Inputs(
        folder / size, **SIZES[size], city=city if size == "large" and city.exists() else None
    )


def _needs_project(record: Record, size: str) -> bool:
    from benchmarks.everything.asking import CALLS, short

    names = [("command", commands.name_of(line)) for line in commands.ON_PROJECTS]
    names += [(sort, short(name)) for name in CALLS for sort in ("request", "password", "page")]
    return any(record.wants(sort, size, name) for sort, name in names)


def _time_installation(record: Record, sizes: dict[str, Inputs]) -> None:
    """Downloads are never run, but can start only with an address, so it is one of our own."""
    from benchmarks.everything.asking import Asker

    with socket.create_server(("127.0.0.1", 0)) as own, chromium() as browser:
        overpass = {"MAPMEND_OVERPASS_URL": f"http://127.0.0.1:{own.getsockname()[1]}/interpreter"}
        with Installation.serve(Path(os.environ["MAPMEND_DATA"]), workers=0, **overpass) as site:
            for size, inputs in sizes.items():
                Asker(record, build(record, site, size, inputs), browser).time_all()


def build(record: Record, site: Installation, size: str, inputs: Inputs) -> Any:
    """A crowded project. The commands that make it are timed, and those that work on it."""
    from benchmarks.everything.crowding import Crowd
    from benchmarks.everything.scene import Scene

    scene = Scene(site, size, inputs)
    lines = Commands(record, size, scene, inputs.folder)
    lines.time(*commands.LOADING, needed=True)
    scene.furnish()
    lines.time(commands.RETRAIN, needed=True)
    lines.time(*commands.LEARNING)
    Crowd(scene.project, scene.owner, SHARES[size]).fill()
    lines.time(*commands.CROWDED, *commands.SERVING)
    lines.time(commands.BATCH, needed=True)
    return scene
