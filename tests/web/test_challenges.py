"""Findings on their way out: MapRoulette challenges, GeoJSON and CSV."""

import base64
import csv
import json
import uuid
from xml.etree import ElementTree

from msgspec.structs import replace

from ml.graph.edits import SetTags
from tests.web.conftest import plant
from tests.web.streets import GAP, NEAR_MISS, UNDERSHOOT, finding, three_findings
from tests.web.test_batches import plant_edit
from webapp.exports import maproulette


def exported(person, format_, **filters):
    """The file's bytes, and the notes."""
    result = person.finish(person.post("exports", format=format_, filters=filters))["result"]
    return person.client.get(result["url"]).getvalue(), result["notes"]


def tasks(person, format_="maproulette"):
    *lines, end = person.export(format_).read_bytes().split(b"\n")
    assert end == b"" and all(line.startswith(b"\x1e") for line in lines)
    found = [json.loads(line[1:]) for line in lines]
    return {task["features"][0]["properties"]["sort"]: task for task in found}


def test_case_6_tasks_keep_their_string_ids_when_the_findings_are_found_again(project, mapper):
    def ids():
        return {sort: task["features"][0]["id"] for sort, task in tasks(mapper).items()}

    first = ids()
    assert len({uuid.UUID(id_) for id_ in first.values()}) == 3
    plant(project, [replace(new, fingerprint=f"{new.kind} moved") for new in three_findings()])
    assert ids() == first


def test_a_task_carries_its_mend_as_a_change_file(mapper):
    task = tasks(mapper)["near_miss"]
    work, (feature,) = task["cooperativeWork"], task["features"]
    assert (task["type"], work["meta"]) == ("FeatureCollection", {"version": 2, "type": 2})
    assert len(feature["geometry"]["coordinates"]) == 2
    change = base64.b64decode(work["file"].pop("content"), validate=True)
    assert work["file"] == {"type": "xml", "format": "osc", "encoding": "base64"}
    assert ElementTree.fromstring(change).find("modify/way").attrib == {"id": "2", "version": "2"}
    mapper.decide(mapper.finding("near_miss"))
    assert mapper.export("osmchange").read_bytes() == change


def test_a_change_file_means_the_same_in_any_character_set(project, mapper):
    plant_edit(project, "names", *(SetTags("way", id_, {"name": "Straße 街"}) for id_ in (1, 2)))
    change = base64.b64decode(tasks(mapper)["names"]["cooperativeWork"]["file"]["content"])
    name = ElementTree.fromstring(change.decode("ascii")).find("modify/way/tag[@k='name']")
    assert name.get("v") == "Straße 街"


def test_a_challenge_has_no_more_tasks_than_maproulette_takes(mapper, monkeypatch):
    monkeypatch.setattr(maproulette, "MAX_TASKS", 2)
    file, notes = exported(mapper, "maproulette")
    assert file.count(b"\n") == 2
    assert notes == ["Tasks: 2.", "Left out: 1. A challenge takes 2 tasks. Filter it into parts."]


def test_a_tag_fix_holds_only_the_differences(project, mapper):
    tags = {"noexit": None, "highway": "stop"}
    plant_edit(project, "sign", SetTags("node", 10, tags))
    assert tasks(mapper) == {}
    operations = [
        {"operation": "setTags", "data": {"highway": "stop"}},
        {"operation": "unsetTags", "data": ["noexit"]},
    ]
    data = {"id": "node/10", "operations": operations}
    assert tasks(mapper, "maproulette_tags")["sign"]["cooperativeWork"] == {
        "meta": {"version": 2, "type": 1},
        "operations": [{"operationType": "modifyElement", "data": data}],
    }


def test_a_challenge_says_what_it_leaves_out(project, admin, mapper):
    found = [
        finding("gap", 0, 0, 0.9, GAP),
        finding("undershoot", 20, -28, 0.8, UNDERSHOOT),
        finding("near_miss", 300, 4, 0.9, NEAR_MISS, sources=("photos",)),
        finding("puzzle", -300, 90, 0.5),
    ]
    plant(project, found)
    mapper.decide(mapper.finding("gap"))
    project.jobs.filter(task="remake").delete()  # so that the undershoot stays stale
    assert exported(mapper, "maproulette") == (
        b"",
        [
            "Tasks: 0.",
            "Left out: 1. The map has changed since their mend was proposed.",
            "Left out: 1. Their evidence is not marked as usable.",
            "Left out: 1. They have no proposal.",
        ],
    )
    admin.post("sources", source="photos", usable=True)
    assert list(tasks(mapper)) == ["near_miss"]
    project.demo = True
    project.save()
    assert "made up" in mapper.post("exports", 400, format="maproulette")["detail"]


def test_findings_are_filtered(mapper):
    mapper.decide(mapper.finding("gap"), "reject")
    file, _ = exported(mapper, "findings", state="open", min_confidence=0.85)
    (feature,), listed = json.loads(file)["features"], mapper.finding("near_miss")
    assert feature["geometry"] == {"type": "Point", "coordinates": [listed["lon"], listed["lat"]]}
    assert feature["properties"]["finding"] == listed["id"]
    mapper.post("exports", 400, format="findings", filters={"min_confidence": 2})
    mapper.post("exports", 400, format="findings", filters={"sort": "gaps"})


def test_cells_stay_text_in_a_spreadsheet(project, mapper):
    texts = {"title": '=HYPERLINK("x")', "reason": 'Straße, "a"\nb', "lon": -76.9}
    plant(project, [replace(finding("@odd", 0, 0, 0.9), **texts)])
    with mapper.export("findings_csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["title"], row["sort"]) == (f"'{texts['title']}", "'@odd")
    assert (row["reason"], row["lon"]) == (texts["reason"], "-76.9")
