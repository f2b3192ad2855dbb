"""Swapped latitude and longitude that only the map can show. Other purposes test their own."""

from ml.geo.projection import Plane
from tests.geo.layers import line, save
from tests.routes import made
from tests.web.streets import PLANE, streets
from tests.web.test_routes import API, routes, send


def test_evidence_is_checked_against_the_map(admin, saved, tmp_path):
    admin.load(saved(streets()))
    road = line((0, 0), (100, 0), plane=Plane(PLANE.lat, PLANE.lon))
    upload = admin.load(save(tmp_path / "county.geojson", [road]), "evidence")
    assert "seem to be swapped" in upload["job"]["message"]


def test_a_route_is_checked_against_the_persons_maps(admin, tmp_path):
    send(admin, made.write_slope(tmp_path / "heights.tif"), "elevation")
    (tmp_path / "walk.csv").write_text("lat,lon\n10.5,46.5\n10.51,46.5\n")
    send(admin, tmp_path / "walk.csv")
    assert not routes(admin)
    assert "seem to be swapped" in str(admin.get(f"{API}/files"))
