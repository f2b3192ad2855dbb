"""The files that rows stand for."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from django.db import transaction

from ml.errors import InputError


def remove_on_commit(folder: Path) -> None:
    transaction.on_commit(partial(shutil.rmtree, folder, ignore_errors=True))


@contextmanager
def called(path: Path, name: str) -> Iterator[None]:
    """Refusals name a stored file as its sender did, and say nothing of where it is kept."""
    try:
        yield
    except InputError as error:
        message = str(error).replace(f"{path.parent}{os.sep}", "")
        raise InputError(message.replace(path.name, name, 1)) from error
