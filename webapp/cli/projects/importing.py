"""`mapmend import` and `mapmend run`."""

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from ml.errors import InputError
from webapp.cli.common import INPUT_FILE
from webapp.cli.installation import data_option, open_installation
from webapp.cli.projects.shared import finish, opened_project, pairs

if TYPE_CHECKING:
    from webapp.evidence.models import Upload
    from webapp.jobs.models import Job

_LOOKS = ("run", "reexamine")
_SHAPEFILE = (".shp", ".shx", ".dbf", ".prj", ".cpg")


@click.command("import")
@click.argument("project")
@click.argument("file", type=INPUT_FILE)
@click.option(
    "--as",
    "purpose",
    default="map",
    show_default=True,
    metavar="PURPOSE",
    help="Also refresh, evidence, traces, imagery, findings, places or recogniser.",
)
@click.option(
    "--option",
    "options",
    multiple=True,
    metavar="NAME=VALUE",
    help="How to read the file, such as pixel_size=0.5, class_field=TYPE or speed_unit=mph.",
)
@click.option("--source", default="", help="Where the file came from.")
@click.option("--licence", default="")
@click.option("--usable", is_flag=True, help="Its licence lets edits on it go to OpenStreetMap.")
@data_option
def import_(
    project: str,
    file: Path,
    purpose: str,
    options: tuple[str, ...],
    usable: bool,
    data: Path | None,
    **credit: str,
) -> None:
    """Add FILE to PROJECT, and find the faults. A map under a new name creates the project."""
    open_installation(data, new=purpose == "map")
    from django.core.files import File

    from webapp.evidence.services import add_upload
    from webapp.exports.sources import id_of, mark

    with opened_project(project, create=purpose == "map") as found, _whole(file) as (opened, name):
        upload = add_upload(found, File(opened, name), purpose, pairs(options), **credit)
        _finish_import(upload)
        if usable:
            mark(found, id_of(upload), True)
    click.echo("\n".join([f"Imported {upload.name} into project {found.pk}.", *upload.notes]))
    if started := found.jobs.filter(task__in=_LOOKS, created__gte=upload.created).last():
        _report_run(started)


@click.command()
@click.argument("project")
@click.option("--paths/--no-paths", default=None, help="Include footways and cycleways from now.")
@click.option("--since", metavar="DAY", help='The first day of traces to use from now, or "".')
@click.option(
    "--until", metavar="DAY", help='The last day, such as 2024-05-31, or "" for no limit.'
)
@data_option
def run(project: str, paths: bool | None, data: Path | None, **days: str | None) -> None:
    """Look for faults in PROJECT again. Decided findings stay as they are."""
    open_installation(data)
    from webapp.jobs.services import start_run
    from webapp.mapdata.changesets import map_of
    from webapp.projects.services import change_project

    with opened_project(project) as found:
        map_of(found)
        if paths is not None:
            change_project(found, settings={"roads": {"paths": paths}})
        if window := {name: day or None for name, day in days.items() if day is not None}:
            change_project(found, settings={"traces": window})
        _report_run(start_run(found))


@contextmanager
def _whole(file: Path) -> Iterator[tuple[IO[bytes], str]]:
    """The file's content and name. A Shapefile is several files, so those are zipped."""
    if file.suffix.lower() != ".shp":
        with file.open("rb") as opened:
            yield opened, file.name
        return
    with tempfile.TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for part in file.parent.iterdir():
                if part.stem.lower() == file.stem.lower() and part.suffix.lower() in _SHAPEFILE:
                    archive.write(part, part.name)
        packed.seek(0)
        yield packed, f"{file.stem}.zip"


def _finish_import(upload: "Upload") -> None:
    """A file that cannot be used is not kept, since the next try sends it again."""
    from webapp.evidence.services import delete_upload

    assert upload.job
    try:
        finish(upload.job)
    except InputError as error:
        upload.refresh_from_db()
        delete_upload(upload)
        if asked := upload.details.get("mapping"):
            options = " ".join(f"--option {name}=..." for name in asked["missing"])
            columns = ", ".join(asked["columns"][:40])
            raise InputError(f"{error}. See {options} The columns are {columns}.") from error
        raise
    upload.refresh_from_db()


def _report_run(job: "Job") -> None:
    click.echo("Found {found} faults, {new} of them new.".format_map(finish(job).result or {}))
