import json

import pytest

from ml.errors import InputError
from ml.geo.reports import read_reports
from ml.graph.edits import ChangeWay
from tests.web.conftest import stored_map
from tests.web.streets import at, on, point, sketch, streets
from tests.web.world import World
from webapp.jobs.runner import work_off

JOSM_XML = """<?xml version='1.0' encoding='UTF-8'?>
<analysers generator='JOSM' timestamp='2024-05-01T10:00:00.000Z'>
  <analyser timestamp='2024-05-01T10:00:00.000Z' name='Unconnected highways'>
    <class id='1' level='2'><classtext lang='en' title='Way end node near other highway'/></class>
    <error class='1'>
      <location lat='48.0' lon='11.0'/><node id='3' lat='48.0' lon='11.0'/>
      <text lang='en' value='null'/>
    </error>
  </analyser>
</analysers>"""


def feature(coordinates, type_="Point", **properties):
    geometry = coordinates and {"type": type_, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def collection(*features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


@pytest.fixture
def written(tmp_path):
    def write(text, name="faults.geojson"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def load(admin, saved, written):
    admin.load(saved(streets()))
    return lambda *features: admin.load(written(collection(*features)), "findings")


def test_case_6_a_file_of_903_findings_imported_three_times_counts_once(project, admin, load):
    features = [
        feature(point(n % 43 * 18 - 380, n // 43 * 18 - 180)) | {"id": n} for n in range(903)
    ]
    uploads = [load(*features) for _ in range(3)]
    assert project.findings.count() == 903
    assert uploads[2]["notes"] == [
        "New findings: 0.",
        "Imported before, and so left as they are: 903.",
    ]
    decided = admin.decide(admin.next(), "reject")["finding"]["id"]
    for upload, left in zip(uploads, (903, 903, 1), strict=True):
        admin.send("delete", f"uploads/{upload['id']}")
        assert project.findings.count() == left
    load(*features)
    assert project.findings.count() == 903 and project.findings.get(pk=decided).state == "rejected"


def test_case_7_heights_are_dropped_and_a_mend_is_proposed(project, admin, load):
    load(feature([*point(0, 0), 1400], message="Broken <b>street</b>", description="Seen by bike."))
    shown = admin.next()
    assert [shown["lon"], shown["lat"]] == point(0, 0)
    assert shown["title"] == "Broken <b>street</b>" and shown["reason"].startswith("Seen by bike.")
    admin.decide(shown)
    assert len(stored_map(project).ways_at(3)) > 1 or stored_map(project).ways[1].nodes[-1] != 3


def test_one_without_a_mend_waits_for_a_person_to_draw(project, admin, load):
    upload = load(feature(point(-120, 60)), feature(point(0, 0)), feature(None), feature([2, 2]))
    assert upload["notes"] == [
        "New findings: 2.",
        "With a mend: 1. The rest can be drawn.",
        "Left out, since they have no position: 1.",
        "Left out, since they lie outside the map: 1.",
    ]
    admin.decide(admin.get(f"findings/{project.findings.order_by('lon').last().pk}"))
    admin.finish(admin.post("runs"))
    bare = admin.get(f"findings/{project.findings.order_by('lon').first().pk}")
    assert (bare["state"], bare["proposals"], bare["title"]) == ("open", [], "Suspected fault")
    admin.decide(bare, correction=sketch(on(2), at(-120, 60)))


def test_one_that_is_fixed_upstream_closes(project, admin, load, tmp_path):
    load(feature(point(0, 0)), feature(point(-200, 100)))
    world = World(streets(), tmp_path)
    world.edit(ChangeWay(1, (3,), (3, 4)), ChangeWay(3, (8,), (8, 4)))
    admin.load(world.diff(), "refresh", examine=True)
    imported = project.findings.filter(model="imported").order_by("id")
    assert sorted(imported.values_list("state", flat=True)) == ["gone", "open"]


def test_a_fault_that_the_models_have_found_gets_no_twin(project, admin, load):
    admin.post("runs")
    work_off(project)
    known = project.findings.order_by("-confidence")
    best, count = known.first(), known.count()
    assert load(feature([best.lon, best.lat]))["details"]["twins"] == 1
    assert known.count() == count


def test_josms_note_on_tags_gets_no_mend_of_a_fault_nearby(admin, load):
    load(feature(point(0, 0), message="deprecated tagging", severityInteger=2))
    assert admin.next()["proposals"] == []


def test_a_file_whose_import_was_stopped_takes_its_findings_along(project, admin, load):
    upload = load(feature(point(0, 0)))
    project.uploads.filter(pk=upload["id"]).update(ready=False)
    admin.send("delete", f"uploads/{upload['id']}")
    assert not project.findings.exists()


def test_swapped_coordinates_are_named(load):
    assert "be swapped" in load(feature(point(0, 0)[::-1]))["job"]["message"]


@pytest.mark.parametrize("start", ["\x1e", ""])
def test_each_line_of_josms_output_is_one_finding_at_the_fault(written, start):
    def crossing(run):
        segments = [[point(90, 0), point(110, 0)], [point(100, -9), point(100, 9)]]
        return collection(
            feature([point(-900, 0), point(110, 0)], "LineString", **{"@id": "way/1"}, message="X"),
            feature([point(100, -9), point(100, 700)], "LineString", **{"@id": "way/2"}),
            *(
                feature(s, "LineString", **{"@id": f"way/-{run}{n}"})
                for n, s in enumerate(segments)
            ),
        )

    end = collection(
        feature(point(5, 5), **{"@id": "node/3"}, message="Way end node near other highway"),
        feature([point(0, 0), point(500, 0)], "LineString", name="Main Street"),
    )
    first, second, again = read_reports(
        written(f"{start}{crossing(1)}\r\n{start}{end}\n{crossing(2)}")
    )
    assert first.points[0] == pytest.approx(point(100, 0), abs=1e-6)
    assert (second.title, second.points.tolist()) == (
        "Way end node near other highway",
        [point(5, 5)],
    )
    assert first.identity == again.identity != second.identity


def test_an_entry_that_a_gis_has_saved_again_is_the_same(written):
    spellings = (
        feature([1, 2], id=12, title="L\u00fccke"),
        feature([1, 2], ID=12.0, Title="Lu\u0308cke"),
    )
    first, second = read_reports(written(collection(*spellings)))
    assert first.identity == second.identity


def test_josms_saved_layer_of_errors_is_read(written):
    (report,) = read_reports(written(JOSM_XML, "errors.xml"))
    assert (report.id, report.title, report.text) == (
        "node/3",
        "Way end node near other highway",
        "",
    )
    assert report.points.tolist() == [[11, 48]]


def test_other_systems_and_shapes_are_read(written):
    ring = [[-50, -50, 1], [50, -50], [50, 50, 2, 3], [-50, 50], [-50, -50]]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}
    text = collection(
        feature([ring], "Polygon", Name="Å"), feature([[0, 0]], "LineString"), crs=crs
    )
    area, dot = read_reports(written(text))
    assert area.title == "Å" and area.points[0] == pytest.approx(dot.points[0], abs=1e-7)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.geojson", collection() + "\n" + collection(feature([1, 2]))[:-9], "line 2.*cut short"),
        ("a.geojson", collection(feature([650_000, 5_300_000])), "seems to be projected"),
        ("a.json", "[1, 2]", "not a GeoJSON"),
        ("a.xml", JOSM_XML[:300], "cut short"),
        ("a.xml", JOSM_XML.replace("'48.0'", "'north'"), "line 5.*no number"),
        ("a.xml", "<osm/>", "not a layer of validation errors"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(written, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_reports(written(text, name))


def test_our_own_exported_findings_come_back_as_themselves(project, admin, mapper):
    exported = mapper.export("findings")
    mapper.decide(mapper.finding("gap"))
    assert admin.load(exported, "findings")["details"]["twins"] == project.findings.count() == 3
