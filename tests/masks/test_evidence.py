import numpy as np
import pytest
from PIL import Image
from rasterio import Affine

from ml.errors import InputError
from ml.geo.maps import read_map
from ml.geo.projection import Plane, metres_per_degree
from ml.graph.elements import Box
from ml.graph.network import Network
from ml.roads.evidence import with_evidence
from ml.roads.examine import examine, mend
from ml.roads.options import Options
from tests.geo import layers
from tests.geo.layers import HOME, broken_grid, features_in, line, save
from tests.masks.drawn import geotiff, strokes

STREET = {"highway": "residential"}
GRID = [HOME.metres(feature["geometry"]["coordinates"]) for feature in broken_grid()]
LINK = [(165, 240), (195, 240)]


def layer(path, lines, plane=HOME, **properties):
    return read_map(save(path, [line(*points, plane=plane, **properties) for points in lines]))


@pytest.fixture
def map_(tmp_path):
    return layer(tmp_path / "map.geojson", GRID, **STREET)


def judged(map_, tmp_path, extra, area=None, **properties):
    evidence = layer(
        tmp_path / "city.geojson", GRID + extra, Plane(*HOME.degrees((3, -3))), **properties
    )
    return with_evidence(map_, examine(map_, Options()), evidence, "city", area)


def test_evidence_with_swapped_axes_is_refused(map_, tmp_path):
    evidence = layer(tmp_path / "city.geojson", GRID, Plane(HOME.lat, HOME.lon))
    with pytest.raises(InputError, match=r"city: none of its roads lies on the map.*swapped"):
        with_evidence(map_, [], evidence, "city")


def test_evidence_raises_and_lowers_confidence(map_, tmp_path):
    (alone,) = examine(map_, Options())
    (shown,), (absent,) = judged(map_, tmp_path, [LINK]), judged(map_, tmp_path, [])
    assert absent.confidence < alone.confidence < shown.confidence
    assert shown.reason.endswith("city shows a road here.")
    assert shown.fingerprint == alone.fingerprint


def test_a_mend_follows_the_evidence(map_, tmp_path):
    (finding,) = judged(map_, tmp_path, [[LINK[0], (174, 249), (186, 249), LINK[1]]])
    assert (finding.kind, finding.proposals[0].label) == ("gap", "Follow city")
    mend(map_, [finding], 0.5)
    network = Network(map_, plane=HOME)
    assert (network.degree > 1).all()
    assert np.linalg.norm(network.xy - (174, 249), axis=1).min() < 2


def test_missing_roads_join_the_map_and_each_other(map_, tmp_path):
    streets = [[(300, 0), (300, 60), (300, 120)], [(300, 60), (360, 60)]]
    findings = judged(map_, tmp_path, [LINK, *streets], highway="service", name="New Lane")
    (road,) = [finding for finding in findings if finding.kind == "missing_road"]
    assert "meets the map in 3 places" in road.reason
    mend(map_, findings, 0.5)
    network = Network(map_, plane=HOME)
    assert (network.degree > 1).all()
    new = [
        way for way in map_.ways.values() if way.tags == {"highway": "service", "name": "New Lane"}
    ]
    ends = HOME.metres([(map_.nodes[n].lon, map_.nodes[n].lat) for way in new for n in way.nodes])
    for point in ((300, 0), (300, 60), (300, 120), (360, 60)):
        assert np.linalg.norm(ends - point, axis=1).min() < 1
    assert judged(map_, tmp_path, [LINK, *streets]) == []


def test_evidence_beyond_the_area_is_not_used(map_, tmp_path):
    area = Box(*HOME.degrees([(-20, -20), (250, 500)]).ravel())
    findings = judged(map_, tmp_path, [[(300, 0), (300, 120)], [(600, 0), (900, 0)]], area)
    assert [finding.kind for finding in findings] == ["gap"]


def test_a_straight_road_that_leaves_the_area_is_found_as_far_as_its_edge(map_, tmp_path):
    area = Box(*HOME.degrees([(-20, -20), (700, 500)]).ravel())
    (road,) = [
        f for f in judged(map_, tmp_path, [[(480, 60), (2000, 60)]], area) if f.kind != "gap"
    ]
    mend(map_, [road], 0.5)
    assert Network(map_, plane=HOME).xy[:, 0].max() == pytest.approx(700, abs=3)


def test_the_command_takes_a_mask_as_evidence(map_, tmp_path):
    pixels = strokes([np.add(points, 60) for points in [*GRID, LINK, [(300, 0), (300, 120)]]])[::-1]
    (west, north), (across, down) = HOME.degrees((-57, 542)), 1 / metres_per_degree(HOME.lat)
    mask = geotiff(
        tmp_path / "seen.tif",
        pixels,
        crs="EPSG:4326",
        transform=Affine(across, 0, west, 0, -down, north),
    )
    command = [
        tmp_path / "map.geojson",
        "-o",
        tmp_path / "out.geojson",
        "--findings",
        tmp_path / "found.geojson",
        "--evidence",
    ]
    assert layers.mend(*command, mask).exit_code == 0
    assert sorted(f["properties"]["kind"] for f in features_in(tmp_path / "found.geojson")) == [
        "gap",
        "missing_road",
    ]
    mended = Network(read_map(tmp_path / "out.geojson"))
    assert (mended.length.sum(), mended.degree.min()) == (pytest.approx(4920, abs=3), 2)

    Image.fromarray(pixels).save(tmp_path / "seen.png")
    assert "needs a georeference" in layers.mend(*command, tmp_path / "seen.png").output
