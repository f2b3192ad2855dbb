"""Finding a project's kinds and models by name, and saying how a model stands."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ml.errors import InputError
from webapp.cli.installation import open_installation
from webapp.cli.projects.shared import finish, opened_project

if TYPE_CHECKING:
    from webapp.learning.kind import LearningKind
    from webapp.learning.models import Version


@contextmanager
def opened_kinds(data: Path | None, project: str) -> Iterator[dict[str, "LearningKind"]]:
    open_installation(data)
    from webapp.learning.kind import learning_kinds

    with opened_project(project) as found:
        yield learning_kinds(found)


@contextmanager
def opened_kind(data: Path | None, project: str, name: str) -> Iterator["LearningKind"]:
    with opened_kinds(data, project) as kinds:
        from webapp.mapdata.changesets import map_of

        if name not in kinds:
            raise InputError(f"{name} is not one of the kinds: {', '.join(kinds)}.")
        map_of(kinds[name].project)
        yield kinds[name]


@contextmanager
def opened_model(
    data: Path | None, project: str, name: str
) -> Iterator[tuple["LearningKind", "Version"]]:
    if "-" not in name:
        raise InputError(
            f"{name} is not a model's name, such as roads-1. See `mapmend models list`."
        )
    with opened_kind(data, project, name.partition("-")[0]) as kind:
        named = {version.name: version for version in kind.project.versions.all()}
        if name not in named:
            raise InputError(f"{project} has no model {name}. See `mapmend models list`.")
        yield kind, named[name]


def report(kind: "LearningKind", version: "Version") -> None:
    assert version.job
    finish(version.job)
    version.refresh_from_db()
    click.echo(standing(kind, version))


def standing(kind: "LearningKind", version: "Version") -> str:
    from webapp.learning.promotion import objection_to

    if version.comparison is None:
        return f"{version.name} is not ready: {version.job.state if version.job else 'failed'}."
    if objection := objection_to(version, kind.current()):
        return f"{version.name} is not shown to be better. {objection}"
    return f"{version.name} is better. {version.comparison['reason']}"
