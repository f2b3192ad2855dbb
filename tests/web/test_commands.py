"""`mapmend import`, `run` and `export`, with no server running."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from benchmarks.installation import MAPMEND
from ml.geo.maps import write_map
from ml.geo.osm import read_osm
from tests.web.conftest import stored_map
from tests.web.crossings import crossings, write_traces
from tests.web.streets import streets
from webapp.cli import main
from webapp.mapdata.models import Feature, Project


@pytest.fixture
def mapmend(project, monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, [str(part) for part in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


def test_a_map_goes_in_and_comes_out_of_a_new_installation(
    tmp_path, saved, database_url, monkeypatch
):
    monkeypatch.setenv("MAPMEND_DATABASE_URL", database_url)
    data, out = ["--data", tmp_path / "data"], tmp_path / "out.osm.pbf"
    said = subprocess.check_output([*MAPMEND, "import", "Town", saved(streets()), *data], text=True)
    assert "Imported map.osm.pbf into project 1." in said and "of them new" in said
    subprocess.run([*MAPMEND, "export", "Town", "-o", out, *data], check=True)
    assert read_osm(out) == streets()
    assert (tmp_path / "data").stat().st_mode & 0o077 == 0


def test_run_and_export_work_on_reviewed_projects(project, mapper, mapmend, tmp_path):
    mapper.decide(mapper.finding("near_miss"))
    assert "Found" in mapmend("run", project.pk, "--paths")
    assert mapper.get("")["settings"]["roads"]["paths"]
    mapmend("export", "Test", "-o", tmp_path / "edits.osc")
    mapmend("export", "Test", "-o", tmp_path / "edits.osm", "--batch", 1)
    assert "No edit is ready" in mapmend("export", "Test", "-o", tmp_path / "edits.osc", status=2)
    assert "no batch 2" in mapmend(
        "export", "Test", "-o", tmp_path / "2.osc", "--batch=2", status=2
    )
    assert ElementTree.parse(tmp_path / "edits.osc").find("modify/way").get("id") == "2"
    assert ElementTree.parse(tmp_path / "edits.osm").find("way[@action]").get("id") == "2"


def test_findings_and_challenges_come_out_filtered(mapper, mapmend, tmp_path):
    out = ["export", "Test", "-o", tmp_path / "out.geojson"]
    assert "Findings: 1." in mapmend(*out, "--findings", "--filter", "min_confidence=0.95")
    assert "Tasks: 3." in mapmend(*out, "--maproulette")
    assert "Tasks: 0." in mapmend(*out, "--tag-fixes")
    assert "no filter sorts" in mapmend(*out, "--findings", "--filter", "sorts=gap", status=2)
    assert "Only findings" in mapmend(*out, "--filter", "sort=gap", status=2)
    assert "not both" in mapmend(*out, "--findings", "--tag-fixes", status=2)


def test_a_refresh_goes_in_by_command(project, mapper, mapmend, saved):
    newer = streets()
    newer.ways[3] = replace(newer.ways[3], tags={"highway": "track"}, version=3)
    assert "of them new" in mapmend("import", "Test", saved(newer, "newer.osm"), "--as", "refresh")
    assert stored_map(project).ways[3] == newer.ways[3]


def test_traces_go_in_and_controls_come_out(admin, mapmend, saved, tmp_path):
    admin.load(saved(crossings()))
    traces = write_traces(tmp_path / "vans.csv", header=("trip", "time", "a", "b"))
    command, out = ["import", "Test", traces, "--as", "traces"], tmp_path / "controls.geojson"
    assert "takes GPS traces" in mapmend("export", "Test", "-o", out, "--controls", status=2)
    assert "--option lat_column=" in mapmend(*command, status=2)
    said = mapmend(*command, "--option", "lat_column=a", "--option", "lon_column=b", "--usable")
    assert [(s["name"], s["usable"]) for s in admin.get("handover")["sources"]] == [
        ("vans.csv", True)
    ]
    assert "Kept" in said and "of them new" in said and len(admin.get("uploads")) == 2
    mapmend("export", "Test", "-o", out, "--controls")
    assert '"label":"signal"' in out.read_text()
    assert "No traces lie" in mapmend("run", "Test", "--since", "2030-01-01", status=2)
    assert "YYYY-MM-DD" in mapmend("run", "Test", "--until", "soon", status=2)


def test_bad_input_ends_with_status_2_and_leaves_no_project(mapmend, mapper, saved, tmp_path):
    features, cut = Feature.objects.count(), tmp_path / "cut.osm"
    cut.write_bytes(saved(streets(), "whole.osm").read_bytes()[:500])
    assert "cut.osm: the file is cut short" in mapmend("import", "New", cut, status=2)
    assert "has a map already" in mapmend("import", "Test", cut, status=2)
    assert "pixel_size" in mapmend("import", "New", cut, "--option", "size=1", status=2)
    assert "No project is called New" in mapmend("run", "New", status=2)
    assert ".osc" in mapmend("export", "Test", "-o", tmp_path / "map.pdf", status=2)
    assert "from a mask" in mapmend("export", "Test", "-o", tmp_path / "map.png", status=2)
    assert (Project.objects.count(), Feature.objects.count()) == (1, features)


def test_a_shapefile_is_imported_with_the_files_beside_it(mapmend, tmp_path):
    write_map(streets(), tmp_path / "roads.shp")
    assert "Imported roads.zip" in mapmend("import", "Lines", tmp_path / "roads.shp")
    assert Project.objects.get(name="Lines").map.ways == len(streets().ways)


def test_djangos_commands_are_reachable(mapmend):
    assert "no issues" in mapmend("check")
    assert "No changes" in mapmend("makemigrations", "--check", "--dry-run")
    assert "No such command" in mapmend("serv", status=2)


def test_a_mistyped_command_makes_no_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MAPMEND_DATA", str(tmp_path / "data"))
    done = subprocess.run([*MAPMEND, "sevre"], capture_output=True, text=True)
    assert done.returncode == 2 and not (tmp_path / "data").exists()


def test_djangos_commands_take_the_data_folder(mapmend, tmp_path):
    missing = ("--data", tmp_path / "missing")
    assert "no installation here" in mapmend("changepassword", "admin", *missing, status=2)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *MAPMEND[1:], "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "demo" in done.stdout and "click" in imported
    assert not imported & {"django", "numpy", "torch", "celery"}
