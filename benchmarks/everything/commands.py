"""Every command with its arguments. In braces, `s` is the inputs or the project's `Scene`."""

import re
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click
import requests

from benchmarks.everything.record import Record
from benchmarks.installation import MAPMEND, Installation, running
from benchmarks.timing import timed
from webapp.cli import main

_BUDGET = "--minutes 0.02"
ON_FILES = [
    "roads mend {s.map} -o {out}/mended.osm.pbf --findings {out}/findings.geojson",
    "roads inpaint {s.tiles} --holes {s.holes} -o {out}/filled",
    "controls infer {s.map} {s.traces} -o {out}/approaches.csv",
    "places match {s.places} {s.photos} -o {out}/matches.csv",
    "routes rate {s.tracks} --ratings {s.ratings} -o {out}/rated.csv",
]
TRAINING = [
    "roads train --model finder {s.map} -o {out}/finder.safetensors " + _BUDGET,
    "controls train {s.map} {s.traces} --labels {s.labels} -o {out}/controls.safetensors "
    + _BUDGET,
    "places train {s.places} {s.photos} --truth {s.truth} -o {out}/places.safetensors " + _BUDGET,
]
LOADING = [
    "import {s.name} {s.inputs.map}",
    "import {s.name} {s.inputs.traces} --as traces",
    "import {s.name} {s.inputs.places} --as places",
    "import {s.name} {s.inputs.raster} --as imagery",
]
RETRAIN = "models retrain {s.name} roads " + _BUDGET
LEARNING = [
    "run {s.name}",
    "models resume {s.name} {s.cancelled_training}",
    "models compare {s.name} {s.model_name}",
    "models export {s.name} {s.model_name} -o {out}/own.safetensors",
    "models import {s.name} roads {s.weights}",
    "models promote {s.name} {s.model_name} --force",
    "models rollback {s.promoted_name} roads",
]
CROWDED = [
    "models list {s.name}",
    *(f"export {{s.name}} -o {{out}}/map.{ending}" for ending in ("pbf", "geojson", "gpkg")),
    "export {s.name} --findings -o {out}/findings.geojson",
    "export {s.name} --controls -o {out}/controls.csv",
    "createsuperuser --noinput --username=root-{s.name} --email=",
    "changepassword root-{s.name}",
    "doctor",
    "backup {out}/backup.zip",
    "restore {s.backup} --data {out}/restored",
]
BATCH = "export {s.name} --edits -o {out}/edits.osc"
SERVING = ["serve --port 0", "worker"]
"""These are timed until they are ready, as is the demo."""
ON_PROJECTS = [*LOADING, RETRAIN, *LEARNING, *CROWDED, BATCH, *SERVING]
_LINES = [*ON_FILES, *TRAINING, *ON_PROJECTS, "demo"]
_REAL = {
    "map": "controls/train/map.osm.pbf",
    "traces": "controls/traces.csv.gz",
    "tiles": "holes/tiles",
    "holes": "holes/holes.csv",
    "places": "places/signs/dev/places.csv",
    "photos": "places/signs/dev/photos.csv",
    "tracks": "routes/treks/dev/tracks",
    "ratings": "routes/treks/dev/ratings.csv",
}


def tree(command: click.Command = main, path: str = "") -> Iterator[tuple[str, bool]]:
    """Each command and group, and whether it is a group."""
    yield path, isinstance(command, click.Group)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            if below := command.get_command(context, name):
                yield from tree(below, f"{path} {name}".strip())


def untimed() -> list[str]:
    commands = [path for path, is_group in tree() if not is_group]
    return [path for path in commands if not any(_runs(line, path) for line in _LINES)]


def name_of(line: str) -> str:
    """The line without its folders, inputs and project."""
    words = line.replace("{out}/", "").split()
    return " ".join(word for word in words if "{" not in word)


def real_files(data: Path) -> SimpleNamespace:
    return SimpleNamespace(**{name: data / path for name, path in _REAL.items()})


def time_help(record: Record) -> None:
    for path, _ in tree():
        if record.wants("help", "", name := f"mapmend {path} --help".replace("  ", " ")):
            record.add("help", "", name, [timed([*MAPMEND, *name.split()[1:]]).seconds])


def time_demo(record: Record) -> None:
    if record.wants("demo", "", "demo"):
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            with Installation.demo(Path(folder)):
                record.add("demo", "", "demo", [time.perf_counter() - began])


class Commands:
    """Runs lines of one size. `source` is what their `s` stands for."""

    def __init__(self, record: Record, size: str, source: Any, out: Path) -> None:
        self.record, self.size = record, size
        self.words = {"s": source, "out": out}

    def time(self, *lines: str, needed: bool = False) -> None:
        """Those that are `needed` run even if their time is not wanted."""
        for line in lines:
            wanted = self.record.wants("command", self.size, name_of(line))
            if (wanted or needed) and any(_runs(line, path) for path, _ in tree()):
                with nullcontext() if needed else self.record.trying(self.size, name_of(line)):
                    seconds = self._run(line)
                    if wanted:
                        self.record.add("command", self.size, name_of(line), [seconds])

    def _run(self, line: str) -> float:
        command = [*MAPMEND, *(word.format_map(self.words) for word in line.split())]
        return self._until_ready(command) if line in SERVING else self._until_done(command)

    def _until_done(self, command: list[str]) -> float:
        typed = 2 * f"{secrets.token_hex()}\n" if "changepassword" in command else ""
        return timed(command, typed=typed).seconds

    def _until_ready(self, command: list[str]) -> float:
        began = time.perf_counter()
        with running(command, {}) as process:
            if not (process.stdout and (said := process.stdout.readline())):
                raise RuntimeError(f"{' '.join(command)} did not start.")
            for address in re.findall(r"http://127\S+/", said):
                requests.get(f"{address}health").raise_for_status()
            return time.perf_counter() - began


def _runs(line: str, path: str) -> bool:
    return f"{line} ".startswith(f"{path} ")
