"""What any kind gets from the pipeline, and what a plugin may not do."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.conf import settings

from ml.errors import InputError
from tests.web.conftest import stored_map
from tests.web.streets import streets
from webapp.site.parts import named, packages_of

ROOT = Path(__file__).parents[2]
_PYTHON = ("review", "learning", "exports", "evidence", "upstream", "pages")
PIPELINE = [
    *(file for part in _PYTHON for file in (ROOT / "webapp" / part).rglob("*.py")),
    *(ROOT / "webapp" / "projects" / name for name in ("api.py", "services.py")),
    *(ROOT / "static" / "mapmend" / "kinds" / name for name in ("index.js", "plain.js")),
    *(ROOT / "static" / "mapmend").glob("review/*.js"),
]


def test_the_pipeline_names_no_kind():
    name = "|".join(settings.KINDS)
    naming = re.compile(rf"""(kind\w*|content)\W+["']({name})["']|kinds[./]({name})\b""")
    assert [file for file in PIPELINE if naming.search(file.read_text("utf-8"))] == []


def test_findings_outlive_their_kind(project, admin, mapper, settings):
    before, decision = stored_map(project), mapper.decide(mapper.finding("gap"))
    project.versions.create(kind="roads")
    settings.KINDS = {"controls": settings.KINDS["controls"]}
    assert mapper.undo(decision)["state"] == "open"
    assert stored_map(project) == before
    mapper.decide(mapper.next())
    assert admin.finish(admin.post("runs"))["state"] == "done"
    assert admin.get("models") == []


def test_a_file_that_has_outlived_its_importer_can_be_deleted(admin, mapper, saved, settings):
    upload = admin.load(saved(streets(), "other.osm.pbf"), "evidence")
    settings.IMPORTERS = {"map": settings.IMPORTERS["map"]}
    admin.send("delete", f"uploads/{upload['id']}", expect=204)
    assert [each["purpose"] for each in admin.get("uploads")] == ["map"]


def test_a_kinds_switches_are_checked(admin):
    def change(changes, expect=None):
        return admin.send("patch", "", {"settings": changes}, expect)

    assert change({"roads": {"paths": "true"}})["settings"]["roads"] == {"paths": True}
    assert "paths" in change({"roads": {"path": True}}, 400)["detail"]
    for wrong in ({"roads": {"paths": "maybe"}}, {"roads": []}, {"controls": {"paths": True}}):
        change(wrong, 400)


@pytest.mark.parametrize(("name", "cause"), [("roads", "is taken"), ("my-kind", "small letters")])
def test_a_plugin_needs_a_plain_name_of_its_own(name, cause):
    plugin = SimpleNamespace(__name__="ours", KINDS={name: "ours.Kind"})
    with pytest.raises(InputError, match=f"ours.KINDS: the name '{name}' .*{cause}"):
        named([*packages_of(settings.PARTS), plugin], "KINDS")


def test_a_plugin_that_is_not_installed_is_named():
    with pytest.raises(InputError, match="MAPMEND_PLUGINS: No module named 'mapmend_nothing'"):
        packages_of(["mapmend_nothing"])
