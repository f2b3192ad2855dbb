"""Writing a backup while the app runs."""

import tempfile
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import msgspec
from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from ml.errors import InputError
from ml.files import whole_file
from ml.runtime.progress import Progress, portion, silent
from webapp.upkeep import tables
from webapp.upkeep.archive import FOLDERS, FORMAT, MANIFEST, Listed, Manifest, tables_after
from webapp.upkeep.plugins import require_plugins


def write_backup(path: Path, progress: Progress = silent) -> Manifest:
    if path.suffix.lower() != ".zip":  # so that a slip overwrites no file of another sort
        raise InputError(f"{path}: a backup's name ends in .zip")
    if any(path.resolve().is_relative_to(settings.DATA_FOLDER.resolve() / f) for f in FOLDERS):
        raise InputError(f"{path}: a backup cannot be kept among the files that it holds")
    if MigrationRecorder.Migration._meta.db_table not in connection.introspection.table_names():
        raise InputError(f"{settings.DATA_FOLDER}: there is no installation here to back up")
    require_plugins(MigrationRecorder(connection).applied_migrations(), settings.DATA_FOLDER)
    with (
        whole_file(path) as target,
        tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch,
        ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
    ):
        target.chmod(0o600)
        held, created = Path(scratch), timezone.now()
        # A file is written before its row and removed after it, so these two hold all that the
        # snapshot names, whatever is deleted while the rows are read.
        _hold_files(held)
        with tables.snapshot():
            _hold_files(held)
            migrations = sorted(MigrationRecorder(connection).applied_migrations())
            listed = _write_tables(archive, migrations, portion(progress, 0, 0.7))
        files = _write_files(archive, held, portion(progress, 0.7, 1))
        manifest = Manifest(FORMAT, created, migrations, listed, files)
        archive.writestr(MANIFEST, msgspec.json.encode(manifest))
    return manifest


def _hold_files(held: Path) -> None:
    data = settings.DATA_FOLDER
    for file in [data / "secret", *(f for name in FOLDERS for f in (data / name).rglob("*"))]:
        link = held / file.relative_to(data)
        with suppress(FileExistsError, FileNotFoundError):
            if file.is_file():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.hardlink_to(file)


def _write_tables(
    archive: ZipFile, migrations: list[tuple[str, str]], progress: Progress
) -> dict[str, Listed]:
    listed, all_tables = {}, tables_after(migrations)
    for number, (name, table) in enumerate(all_tables.items()):
        progress(f"Saving {name}", number / len(all_tables))
        with archive.open(f"tables/{name}", "w", force_zip64=True) as file:
            rows = tables.dump(table, file)
        listed[name] = Listed(tables.columns_of(table), rows, tables.last_id(table))
    return listed


def _write_files(archive: ZipFile, held: Path, progress: Progress) -> list[str]:
    names = sorted(file.relative_to(held).as_posix() for file in held.rglob("*") if file.is_file())
    for number, name in enumerate(names):
        progress("Saving the files", number / len(names))
        archive.write(held / name, f"files/{name}", ZIP_STORED)
    return names
