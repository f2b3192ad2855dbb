"""What the commands that work on an installation share."""

import os
from pathlib import Path

import click

from ml.errors import InputError

data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="MAPMEND_DATA",
    help="The installation's data folder.  [default: mapmend in your user data folder]",
)


def start_django(data: Path | None, *, new: bool = False) -> None:
    """Point Django, here and in the workers, at the installation. Models can then be imported.

    Only with `new` is a named folder made that is not there, so that a slip is noticed.
    """
    import django

    if data and not new and not data.is_dir():
        raise InputError(f"{data}: there is no installation here. `mapmend serve` starts one.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.site.settings"
    if data:
        os.environ["MAPMEND_DATA"] = str(data.absolute())
    django.setup()


def open_installation(data: Path | None, *, new: bool = False) -> None:
    """Start Django, and bring the database up to date."""
    from django.conf import settings
    from django.core.management import call_command
    from django.db import OperationalError, connection
    from django.db.migrations.recorder import MigrationRecorder
    from filelock import FileLock

    from webapp.upkeep.plugins import require_plugins

    start_django(data, new=new)
    try:
        with FileLock(settings.DATA_FOLDER / "migrating.lock"):  # processes may start together
            applied = MigrationRecorder(connection).applied_migrations()
            require_plugins(applied, settings.DATA_FOLDER)
            call_command("migrate", verbosity=0, skip_checks=True)
    except OperationalError as error:
        raise InputError(f"The database cannot be used: {error}") from error
