"""`mapmend models`: a project's own models. It works whether or not the server is running."""

import shutil
from pathlib import Path

import click

from ml.errors import InputError
from ml.files import whole_file
from webapp.cli.common import INPUT_FILE, OUTPUT_FILE
from webapp.cli.installation import data_option
from webapp.cli.projects.shared import finish
from webapp.cli.projects.versions import opened_kind, opened_kinds, opened_model, report, standing

_project = click.argument("project")
_kind = click.argument("kind")
_model = click.argument("model")


@click.group()
def models() -> None:
    """Retrain, compare, promote and roll back a project's models."""


@models.command("list")
@_project
@data_option
def list_(project: str, data: Path | None) -> None:
    """Show each kind's current model and candidates."""
    with opened_kinds(data, project) as kinds:
        from webapp.learning.labels import labels_of
        from webapp.learning.models import name_of

        for name, kind in kinds.items():
            current = kind.current()
            click.echo(f"{name}: {name_of(current)} is in use; labels: {labels_of(kind).count()}")
            for version in kind.project.versions.filter(kind=name).order_by("id"):
                if version != current:
                    click.echo(f"  {standing(kind, version)}")


@models.command()
@_project
@_kind
@click.option("--minutes", type=float, help="The budget.  [default: the project's]")
@click.option("--leave-out", multiple=True, metavar="USERNAME", help="In place of the project's.")
@data_option
def retrain(
    project: str, kind: str, minutes: float | None, leave_out: tuple[str], data: Path | None
) -> None:
    """Train a candidate for KIND from the decisions so far, and compare it."""
    with opened_kind(data, project, kind) as found:
        from webapp.fields import validated
        from webapp.learning import versions
        from webapp.learning.serializers import RetrainSerializer

        given = {"minutes": minutes, "left_out": leave_out or None}
        wishes = validated(RetrainSerializer, {k: v for k, v in given.items() if v is not None})
        report(found, versions.retrain(found, **wishes))


@models.command()
@_project
@_model
@data_option
def resume(project: str, model: str, data: Path | None) -> None:
    """Go on with a training that was cancelled or has failed."""
    with opened_model(data, project, model) as (kind, version):
        from webapp.learning import versions

        report(kind, versions.resume(kind, version))


@models.command()
@_project
@_model
@data_option
def compare(project: str, model: str, data: Path | None) -> None:
    """Compare MODEL with the current one, on all held-out decisions so far."""
    with opened_model(data, project, model) as (kind, version):
        from webapp.learning import versions

        report(kind, versions.compare(kind, version))


@models.command()
@_project
@_model
@click.option("--force", is_flag=True, help="Even if it is not shown to be better.")
@data_option
def promote(project: str, model: str, force: bool, data: Path | None) -> None:
    """Make MODEL the current one, and rescore the open findings."""
    with opened_model(data, project, model) as (kind, version):
        from webapp.learning import promotion

        finish(promotion.promote(kind, version, force))
        click.echo(f"{version.name} is in use.")


@models.command()
@_project
@_kind
@data_option
def rollback(project: str, kind: str, data: Path | None) -> None:
    """Return to the model before the latest promotion, and rescore the open findings."""
    with opened_kind(data, project, kind) as found:
        from webapp.learning import promotion

        previous = promotion.previous_name(found)
        finish(promotion.roll_back(found))
        click.echo(f"{previous} is in use.")


@models.command("import")
@_project
@_kind
@click.argument("file")
@data_option
def import_(project: str, kind: str, file: str, data: Path | None) -> None:
    """Add a candidate for KIND, and compare it.

    FILE holds its weights, or names a paper's shipped model, such as dumapper-2-star.
    """
    with opened_kind(data, project, kind) as found:
        from django.core.files import File

        from webapp.learning import versions

        if file in found.paper_models:
            version = versions.add_paper_model(found, file)
        else:
            with INPUT_FILE(file).open("rb") as opened:
                version = versions.import_model(found, File(opened))
        try:
            report(found, version)
        except InputError:
            versions.delete(version)
            raise


@models.command()
@_project
@_model
@click.option("-o", "--output", type=OUTPUT_FILE, required=True)
@data_option
def export(project: str, model: str, output: Path, data: Path | None) -> None:
    """Write MODEL's weights with their card."""
    with opened_model(data, project, model) as (_, version), whole_file(output) as scratch:
        if version.card is None:
            raise InputError(f"{version.name} is not ready.")
        shutil.copyfile(version.path, scratch)
    click.echo(f"Wrote {output}.")
