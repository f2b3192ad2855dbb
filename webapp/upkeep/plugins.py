"""A plugin's tables refer to ours. Without it, deleting would fail and a backup would be short."""

from collections.abc import Iterable

from django.apps import apps

from ml.errors import InputError


def require_plugins(migrations: Iterable[tuple[str, str]], holder: object) -> None:
    """Refuse a database or a backup that a plugin has migrated, unless that one is loaded."""
    if absent := {app for app, _ in migrations} - apps.app_configs.keys():
        raise InputError(
            f"{holder}: has tables of the plugin {min(absent)}, so name that in MAPMEND_PLUGINS. "
            f"While it is named, `mapmend migrate {min(absent)} zero` drops them."
        )
