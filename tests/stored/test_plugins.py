"""A plugin with a table of its own, which is then left out."""

from benchmarks.installation import command
from tests.stored.conftest import VERSIONS, succeeds, unpacked

MODELS = """
from django.db import models
class Note(models.Model):
    project = models.ForeignKey("mapdata.Project", models.CASCADE)
"""


def test_a_plugin_is_asked_for_until_its_tables_are_dropped(tmp_path):
    (package := tmp_path / "notes").mkdir()
    (package / "__init__.py").touch()
    (package / "models.py").write_text(MODELS)
    without, backup = unpacked(VERSIONS[-1], tmp_path / "data"), tmp_path / "backup.zip"
    named = without | {"MAPMEND_PLUGINS": "notes", "PYTHONPATH": str(tmp_path)}
    for words in (["makemigrations", "notes"], ["migrate"], ["backup", backup]):
        succeeds(named, *words)

    restore = ["restore", backup, "--data", tmp_path / "new"]
    for words in (["run", "1"], ["doctor"], ["backup", backup], restore):
        done = command(without, *words)
        assert done.returncode == 2 and "tables of the plugin notes" in done.stderr, done.stderr
    succeeds(named, "migrate", "notes", "zero")
    succeeds(without, "backup", backup)
