"""Which edits go to OpenStreetMap, in which batch, and why the others wait."""

from xml.etree import ElementTree

import pytest
from django.db import connection
from msgspec.structs import replace

from ml.findings import Proposal
from ml.geo.osm import read_osm
from ml.graph.edits import ChangeWay, DeleteNode, basis
from ml.graph.elements import Node, Way
from tests.web.conftest import plant, stored_map
from tests.web.streets import GAP, at, finding, on, point, sketch, streets
from tests.web.test_exports import blocks
from webapp.exports import batches, packing
from webapp.jobs.runner import run_job
from webapp.review.models import Decision

SPUR = sketch(on(1), at(-400, 50))
"""It makes node -1, if it is the first edit."""
ON_THE_SPUR = sketch(at(-400, 50, node=-1), at(-450, 90), at(-480, 150))


def held(person):
    reasons = person.get("handover")["held"]
    return {edit["title"]: each["reason"] for each in reasons for edit in each["edits"]}


def latest(person):
    return person.get("batches")["results"][0]


def plant_edit(project, sort, *edits):
    """A finding whose one proposal is these edits."""
    made = {"edits": [*edits], "basis": basis(stored_map(project), edits), "detail": {}}
    proposal = Proposal(label=sort, confidence=0.5, **made)
    plant(project, [replace(finding(sort, 900, 900, 0.5), proposals=[proposal])])


def download(person, batch, ending=".osc"):
    return person.client.get(
        f"/api/projects/{person.project.pk}/batches/{batch['id']}/edits{ending}"
    )


def test_an_edit_goes_out_once_and_its_batch_can_be_downloaded_again(mapper):
    mapper.decide(mapper.finding("near_miss"))
    assert mapper.get("handover")["ready"] == {"edits": 1, "changes": 2}
    first, batch = mapper.export("osmchange").read_bytes(), latest(mapper)
    assert blocks(mapper.export("osmchange")) == [] and mapper.get("batches")["count"] == 1
    mapper.decide(mapper.finding("gap"), correction=SPUR)
    assert [action for action, _ in blocks(mapper.export("osmchange"))] == ["create"]
    assert (batch["number"], latest(mapper)["number"]) == (1, 2)
    assert download(mapper, batch).getvalue() == first
    assert b'action="modify"' in download(mapper, batch, ".osm").getvalue()


def test_a_withdrawn_batch_frees_its_edits_and_its_files_are_refused(mapper, colleague):
    mapper.decide(mapper.finding("near_miss"))
    first, batch = mapper.export("osmchange").read_bytes(), latest(mapper)
    signed, job = mapper.post(f"batches/{batch['id']}/josm"), mapper.get("jobs")[0]
    colleague.post(f"batches/{batch['id']}/withdraw", 403)
    for _ in range(2):
        mapper.post(f"batches/{batch['id']}/withdraw")
    assert latest(mapper)["withdrawn"] and download(mapper, batch).status_code == 409
    assert mapper.client.get(signed["url"]).status_code == 409
    mapper.get(job["result"]["url"], 404)
    assert mapper.export("osmchange").read_bytes() == first


def test_an_undo_after_the_export_is_shown_and_holds_back_its_twin(mapper):
    decision = mapper.decide(mapper.finding("gap"))
    mapper.export("osmchange")
    mapper.decide(mapper.undo(decision), correction=GAP)
    batch = latest(mapper)
    assert [edit["title"] for edit in batch["undone"]] == ["gap"]
    assert held(mapper) == {"gap": "return"}
    mapper.post(f"batches/{batch['id']}/withdraw")
    assert held(mapper) == {} and mapper.get("handover")["ready"]["edits"] == 1


def test_only_what_people_have_finished_reviewing_goes_out(admin, mapper):
    automatic = mapper.decide(mapper.finding("gap"), correction=SPUR)
    Decision.objects.filter(pk=automatic["id"]).update(automatic=True)
    mapper.decide(mapper.finding("undershoot"), correction=ON_THE_SPUR)
    admin.send("patch", "", {"settings": {"review": {"second_share": 1}}})
    mapper.decide(mapper.finding("near_miss"))
    assert held(mapper) == {
        "gap": "automatic",
        "undershoot": "depends",
        "near_miss": "second_review",
    }
    assert blocks(mapper.export("osmchange")) == []
    admin.decide(admin.finding("near_miss"))
    assert blocks(mapper.export("osmchange")) == [
        ("modify", [("node", "10", "2"), ("way", "2", "2")])
    ]


def test_deleting_a_node_waits_for_the_edit_that_freed_it(project, mapper):
    plant_edit(project, "shorten", ChangeWay(2, (5, 6), (5,)))
    mapper.decide(mapper.finding("shorten"), background="Not marked")
    plant_edit(project, "delete", DeleteNode(6))
    mapper.decide(mapper.finding("delete"))
    assert held(mapper) == {"shorten": "evidence", "delete": "depends"}


@pytest.mark.parametrize("drawn", [{}, {"proposal": None, "correction": SPUR}])
def test_evidence_must_be_marked_even_where_the_mend_was_drawn(project, admin, saved, drawn):
    admin.load(saved(streets()))
    county = admin.load(saved(streets(), "county.osm"), "evidence")
    project.uploads.filter(pk=county["id"]).update(licence="CC0", source="The county")
    source = f"upload:{county['id']}"
    plant(project, [finding("gap", 0, 0, 0.9, GAP, sources=(source,))])
    admin.decide(admin.finding("gap"), background="OpenStreetMap", **drawn)
    (listed,) = admin.get("handover")["sources"]
    assert (listed["source"], listed["licence"], listed["edits"]) == (source, "CC0", 1)
    for usable in (True, False, True):
        assert held(admin) == ({"gap": "evidence"} if usable else {})
        admin.post("sources", source=source, usable=usable)
    admin.send("delete", f"uploads/{county['id']}")
    tag = ElementTree.parse(admin.export("josm")).find("changeset/tag[@k='source']")
    assert tag.get("v") == "The county"


def test_a_mark_does_not_pass_to_another_background_of_the_same_name(admin, mapper):
    aerial = {"type": "xyz", "name": "Aerial", "url": "https://open.example/{z}/{x}/{y}.png"}
    added = admin.post("backgrounds", **aerial)
    admin.post("sources", source="background:Aerial", usable=True)
    mapper.decide(mapper.finding("gap"), background="Aerial")
    admin.send("delete", f"backgrounds/{added['id']}")
    assert held(mapper) == {} and mapper.get("handover")["sources"] == []
    admin.post("backgrounds", **aerial | {"url": "https://closed.example/{z}/{x}/{y}.png"})
    assert held(mapper) == {"gap": "evidence"}


@pytest.mark.parametrize(
    ("limit", "sizes", "waiting"),
    [(5, [4, 2], {}), (3, [2, 2], {"undershoot": "return"})],
    ids=["a group stays whole", "one too large for any batch goes in steps"],
)
def test_batches_keep_to_the_limit(mapper, monkeypatch, limit, sizes, waiting):
    monkeypatch.setattr(packing, "MAX_CHANGES", limit)
    for sort, drawn in (("gap", SPUR), ("near_miss", None), ("undershoot", ON_THE_SPUR)):
        mapper.decide(mapper.finding(sort), correction=drawn)
    for _ in range(3):
        mapper.export("osmchange")
    assert [batch["changes"] for batch in mapper.get("batches")["results"]][::-1] == sizes
    assert held(mapper) == waiting


def test_an_undo_while_the_file_is_built_is_not_kept_waiting_and_is_left_out(mapper, monkeypatch):
    decisions = [mapper.decide(mapper.finding("gap"), correction=SPUR)]
    mapper.decide(mapper.finding("near_miss"))
    write = batches.josm_file

    def interrupted(*arguments):
        assert not connection.in_atomic_block
        if decisions:
            mapper.undo(decisions.pop())
        return write(*arguments)

    monkeypatch.setattr(batches, "josm_file", interrupted)
    assert [action for action, _ in blocks(mapper.export("osmchange"))] == ["modify"]
    assert (latest(mapper)["edits"], latest(mapper)["undone"]) == (1, [])


def test_a_cancelled_export_makes_no_batch(mapper, monkeypatch):
    mapper.decide(mapper.finding("gap"))
    job = mapper.post("exports", format="josm")
    cancel = f"jobs/{job['id']}/cancel"
    monkeypatch.setattr(batches, "josm_file", lambda *_: mapper.post(cancel) and b"")
    run_job(job["id"])
    assert mapper.get("batches")["count"] == 0 and mapper.get("handover")["ready"]["edits"] == 1


def test_what_builds_on_a_batch_follows_under_its_real_ids(project, admin, mapper, saved):
    mapper.decide(mapper.finding("gap"), correction=SPUR)
    mapper.export("osmchange")
    path = sketch(at(-400, 60, node=-1), on(7), tags={"highway": "path"})
    mapper.decide(mapper.finding("undershoot"), correction=path)
    assert held(mapper) == {"undershoot": "return"}

    newer = streets()
    newer.nodes[500] = Node(*point(-400, 50), version=1)
    newer.ways[600] = Way((1, 500), tags={"highway": "track"}, version=1)
    admin.load(saved(newer, "newer.osm.pbf"), "refresh")
    batch = latest(mapper)
    assert (batch["returned"], batch["can_withdraw"], held(mapper)) == (1, False, {})
    mapper.post(f"batches/{batch['id']}/withdraw", 409)

    root = ElementTree.parse(mapper.export("josm")).getroot()
    assert root.find("node[@id='500']").attrib.items() >= {("version", "1"), ("action", "modify")}
    ways = {way.get("id"): [nd.get("ref") for nd in way.iter("nd")] for way in root.iter("way")}
    assert (ways["600"], ways["-3"]) == (["1", "500"], ["500", "7"])
    mended = read_osm(mapper.export("pbf"))
    assert (mended.ways[600], mended.ways[-3].nodes) == (newer.ways[600], (500, 7))
