"""What is done in steps once a project is large gives the same as in one."""

import pyogrio

from ml.geo.layers import ogr_writing
from tests.web.streets import streets
from webapp.evidence import services
from webapp.mapdata.models import Changeset, Project
from webapp.projects import deleting
from webapp.review.models import Finding, Proposal


def test_a_deleted_project_is_gone_at_once_and_its_rows_follow(project, admin, mapper, monkeypatch):
    monkeypatch.setattr(deleting, "_BATCH", 1)
    mapper.undo(mapper.decide(mapper.next()))
    mapper.decide(mapper.next())
    link, folder = (
        admin.post("invitations", role="mapper")["link"],
        project.uploads.get().path.parent,
    )
    admin.post("runs")
    admin.send("delete", "")

    assert Finding.objects.exists() and not project.jobs.filter(state="queued").exists()
    admin.get("findings", expect=404)
    assert admin.get("/api/projects") == []
    assert admin.client.get(link).status_code == 410
    deleting.purge_deleted()
    assert not any(rows._base_manager.exists() for rows in (Project, Finding, Proposal, Changeset))
    assert not folder.exists()


def test_a_geopackage_written_in_batches_has_the_same_features(mapper, monkeypatch):
    mapper.decide(mapper.next())
    whole = pyogrio.read_arrow(mapper.export("gpkg"))[1]
    monkeypatch.setattr(ogr_writing, "_BATCH", 2)
    assert len(whole) > 4
    assert pyogrio.read_arrow(mapper.export("gpkg"))[1] == whole


def test_evidence_on_a_large_map_is_deleted_by_a_job(project, admin, mapper, saved, monkeypatch):
    monkeypatch.setattr(services, "_QUICK_WAYS", 1)
    upload = admin.load(saved(streets(), "other.osm.pbf"), "evidence")
    job = admin.send("delete", f"uploads/{upload['id']}", expect=202)
    assert admin.finish(job)["state"] == "done"
    assert [each["purpose"] for each in admin.get("uploads")] == ["map"]
