"""The `mapmend` command. Commands import what they need when they run, so that it starts fast."""

from typing import Any

import click

from ml.errors import InputError
from webapp.cli.controls import controls
from webapp.cli.django_commands import changepassword, core_command, createsuperuser
from webapp.cli.models import models
from webapp.cli.places import places
from webapp.cli.projects import export, import_, run
from webapp.cli.roads import roads
from webapp.cli.routes import routes
from webapp.cli.serve import demo, serve
from webapp.cli.upkeep import backup, doctor, restore
from webapp.cli.worker import worker

_SECTIONS: dict[str, list[click.Command]] = {
    "Start here": [demo, serve],
    "On files alone": [roads, controls, places, routes],
    "On a project": [import_, run, export, models],
    "Hosting": [worker, backup, restore, doctor, changepassword, createsuperuser],
}


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _BadInput(str(error)) from error

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return super().get_command(ctx, name) or core_command(name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{each.name:15}", each.get_short_help_str(200)) for each in commands]
                )


@click.group(
    cls=_Commands,
    commands=[command for commands in _SECTIONS.values() for command in commands],
    epilog="Each takes --help. Django's core commands, such as check and shell, work too.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="mapmend", message="mapmend %(version)s")
def main() -> None:
    """Find what is wrong in a map, propose the fix, and review it."""
