"""Django's own commands, on the installation that `--data` names."""

from collections.abc import Callable
from pathlib import Path

import click

from webapp.cli.installation import data_option, open_installation, start_django


def _command(name: str, prepare: Callable[[Path | None], None], summary: str) -> click.Command:
    """Without a summary, Django answers --help."""
    passing_on = {"ignore_unknown_options": True}

    @click.command(name, help=summary, add_help_option=bool(summary), context_settings=passing_on)
    @data_option
    @click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
    def command(data: Path | None, arguments: tuple[str]) -> None:
        from django.core import management

        prepare(data)
        management.execute_from_command_line(["mapmend", name, *arguments])

    return command


changepassword = _command(
    "changepassword", open_installation, "Set the password of an account. Give its name."
)
createsuperuser = _command(
    "createsuperuser",
    open_installation,
    "Add an admin of all projects. It asks for a name and a password.",
)


def core_command(name: str) -> click.Command | None:
    """Looking for one opens no installation, so that a typing slip makes no data folder."""
    from django.core import management

    known = name in management.find_commands(management.__path__[0])
    return _command(name, start_django, "") if known else None
