"""Listing the files to read, and writing a file whole or not at all."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ml.errors import InputError


def files_in(sources: Sequence[Path], endings: tuple[str, ...], wanted: str) -> list[Path]:
    """The sources, or the visible files in those that are folders, that have these endings."""
    files = []
    for source in sources:
        listed = sorted(source.glob("[!.]*")) if source.is_dir() else [source]
        if not (found := [file for file in listed if file.name.lower().endswith(endings)]):
            raise InputError(f"{source}: holds no {wanted}")
        files += found
    return files


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path of the same name; it and its sidecars move into place on success."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as scratch:
            yield Path(scratch) / path.name
            for written in Path(scratch).iterdir():
                written.replace(path.parent / written.name)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error
