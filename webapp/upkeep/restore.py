"""Bringing a backup back, into an empty installation on either database."""

import shutil
import zlib
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

import msgspec
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from ml.errors import InputError
from ml.runtime.progress import Progress, portion, silent
from webapp.upkeep import tables
from webapp.upkeep.archive import FOLDERS, FORMAT, MANIFEST, Manifest, tables_after
from webapp.upkeep.plugins import require_plugins

_SIGNS_OF_USE = ("accounts_user", "mapdata_project")


def restore_backup(path: Path, progress: Progress = silent) -> Manifest:
    """The database is left as the backup's version had it. A failed restore can be run again."""
    try:
        with ZipFile(path) as archive:
            manifest = _read_manifest(archive, path)
            _empty_schema(manifest)
            _restore_files(archive, manifest, portion(progress, 0, 0.3))
            with transaction.atomic():
                _restore_tables(archive, manifest, portion(progress, 0.3, 1))
    except (BadZipFile, zlib.error, EOFError, KeyError, msgspec.DecodeError) as error:
        raise InputError(f"{path}: is damaged, or not a backup of mapmend ({error})") from error
    except (OSError, DatabaseError) as error:
        raise InputError(f"{path}: could not be restored: {error}") from error
    return manifest


def _read_manifest(archive: ZipFile, path: Path) -> Manifest:
    manifest = msgspec.json.decode(archive.read(MANIFEST), type=Manifest)
    require_plugins(manifest.migrations, path)
    known = MigrationExecutor(connection).loader.graph.nodes
    if manifest.format > FORMAT or not set(manifest.migrations) <= set(known):
        raise InputError(f"{path}: was made by a newer version of mapmend. Upgrade this one first.")
    for name in manifest.files:
        parts = PurePosixPath(name).parts
        if name != "secret" and (len(parts) < 2 or parts[0] not in FOLDERS or ".." in parts):
            raise InputError(f"{path}: names a file outside the data folder: {name}")
    return manifest


def _empty_schema(manifest: Manifest) -> None:
    with connection.cursor() as cursor:
        for table in set(_SIGNS_OF_USE) & set(connection.introspection.table_names()):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                raise InputError(
                    "This installation is in use. Restore into a new data folder and, "
                    "with PostgreSQL, an empty database."
                )
    executor = MigrationExecutor(connection)
    executor.migrate([(app, None) for app in sorted(executor.loader.migrated_apps)])
    executor = MigrationExecutor(connection)
    latest = dict(sorted(manifest.migrations))
    executor.migrate(list(latest.items()))


def _restore_files(archive: ZipFile, manifest: Manifest, progress: Progress) -> None:
    for number, name in enumerate(manifest.files):
        progress("Restoring the files", number / len(manifest.files))
        target = settings.DATA_FOLDER / name
        target.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(f"files/{name}") as stored, target.open("wb") as file:
            shutil.copyfileobj(stored, file)


def _restore_tables(archive: ZipFile, manifest: Manifest, progress: Progress) -> None:
    all_tables = tables_after(manifest.migrations)
    total, done = sum(listed.rows for listed in manifest.tables.values()), 0
    for name, listed in manifest.tables.items():
        progress(f"Restoring {name}", done / max(total, 1))
        with archive.open(f"tables/{name}") as file:
            if tables.load(all_tables[name], listed.columns, file) != listed.rows:
                raise BadZipFile(f"rows of {name} are missing")
        if listed.last_id:
            tables.continue_after(all_tables[name], listed.last_id)
        done += listed.rows
