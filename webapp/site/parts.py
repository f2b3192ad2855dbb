"""What the app's own parts and an admin's plugins name in their `__init__.py`."""

import re
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

from ml.errors import InputError

_NAME = re.compile("[a-z][a-z0-9_]{0,19}")
"""It is stored in rows, and is part of addresses and of the names of models."""


def packages_of(parts: Iterable[str]) -> list[ModuleType]:
    try:
        return [import_module(part) for part in parts]
    except ModuleNotFoundError as error:
        raise InputError(f"MAPMEND_PLUGINS: {error}. Install it beside mapmend.") from error


def named(packages: Iterable[ModuleType], table: str) -> dict[str, str]:
    """The entries of all their tables of this name. None may take the place of another."""
    paths: dict[str, str] = {}
    for package in packages:
        for name, path in getattr(package, table, {}).items():
            where = f"{package.__name__}.{table}: the name {name!r}"
            if name in paths:
                raise InputError(f"{where} is taken by {paths[name]}.")
            if not _NAME.fullmatch(name):
                raise InputError(f"{where} must be up to 20 small letters, digits and _.")
            paths[name] = path
    return paths
