"""What is measured of a route, from its track and from each kind of map."""

import zipfile

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from ml.errors import InputError
from ml.geo.osm import write_osm
from ml.graph.elements import Member, Node, Relation, Way
from ml.routes.corridor import corridor
from ml.routes.elevation import ElevationModel
from ml.routes.features import measure_line
from ml.routes.line import Line, read_line
from ml.routes.scenery import Scenery
from ml.routes.segments import segment_ends
from ml.routes.sheet import Sheet
from ml.routes.terrain import Terrain
from tests.routes import made
from tests.routes.made import PLANE, eastwards, hill, line


def test_a_hill_is_measured(tmp_path):
    found = measure_line(read_line(made.write_gpx(tmp_path / "a.gpx", 300, 4000))[0])
    wanted = {"length": 4, "climb": 300, "effort": 7, "gradient": 0.15, "steepest": 0.15}
    assert found == approx(wanted | {"gain": 300, "top": 800, "height": 650}, rel=0.05)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 400), st.sampled_from([1, 3, 400]), st.sampled_from([-400, 150, np.nan]))
def test_spikes_jumps_and_dropouts_add_no_climb(at, width, error):
    heights = hill(4000, 300)
    heights[at : at + (min(width, 150) if np.isnan(error) else width)] += error
    climb = measure_line(line(4000, heights=heights))["climb"]
    assert (180 if np.isnan(error) else 265) < climb < 320


@pytest.mark.parametrize(("order", "north", "km"), [(1, 0, 4), (-1, 0, 8), (1, 500, 8)])
def test_a_plan_beside_its_recording_counts_once_but_a_way_back_counts(tmp_path, order, north, km):
    path = made.write_gpx(tmp_path / "a.gpx", 0, 4000)
    stops = "".join(
        f'<rtept lon="{x}" lat="{y}"/>' for x, y in eastwards(4000, north)[::order][::20]
    )
    path.write_text(path.read_text().replace("<gpx>", f"<gpx><rte>{stops}</rte>"))
    assert read_line(path)[0].length == approx(1000 * km, rel=0.02)


def test_leaps_and_breaks_add_no_length():
    places = np.vstack([eastwards(1000), eastwards(1000, north=5000)])
    places[40] += 0.1
    route = Line.through(places, "a", breaks=np.arange(len(places)) == 101)
    assert route.length == approx(2000, rel=0.01)
    assert set(PLANE.metres(route.places)[:, 1].round(-2)) == {0, 5000}


def test_heights_of_zero_are_unknown_and_a_point_is_no_route():
    assert list(measure_line(line(heights=0))) == ["length"]
    with pytest.raises(InputError, match="a: is 0 m long"):
        Line.through([(1, 2)], "a")


def test_a_route_crosses_the_180th_meridian():
    route = Line.through([(179.99, 0), (-179.99, 0)], "a")
    assert route.length == approx(2226, abs=1)
    assert abs(corridor(route, 250)[:, 0]).min() > 179.98


def test_an_elevation_model_replaces_recorded_heights_and_bridges_its_voids(tmp_path):
    terrain = Terrain(elevation=[ElevationModel(made.write_slope(tmp_path / "dem.tif"))])
    draped = terrain.draped(line(heights=hill(2000, 300)))
    assert draped.heights[5:-5] == approx(900 + 0.1 * draped.along[5:-5], abs=2)
    outside = line(north=9000, heights=hill(2000, 300))
    assert terrain.draped(outside) is outside


def test_a_zipped_srtm_tile_is_read(tmp_path):
    heights = np.repeat(np.arange(1201, dtype=">i2")[::-1], 1201)
    with zipfile.ZipFile(tmp_path / "N46E010.hgt.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("N46E010.hgt", heights.tobytes())
    model = ElevationModel(tmp_path / "N46E010.hgt.zip")
    found = model.heights(np.array([(10.5, 46.25), (12, 46)]))
    assert found == approx([300, np.nan], nan_ok=True)


@pytest.mark.parametrize("paletted", [False, True])
def test_a_clicked_legend_gives_each_class_its_share(tmp_path, paletted):
    path = made.write_sheet(tmp_path / "sheet.tif", paletted)
    terrain = Terrain([Sheet(path, Sheet(path).samples(made.clicks()))])
    shore, forest = terrain.measure(line()), terrain.measure(line(north=-1500))
    assert shore == approx({"length": 2, "water": 0.5, "forest": 0, "contours": 0}, abs=0.04)
    assert (forest["water"], forest["forest"]) == (0, 1)
    assert terrain.measure(line(north=-500))["contours"] == approx(0.01, abs=0.005)
    assert list(terrain.measure(line(north=9000))) == ["length"]


def test_the_papers_colours_are_the_preset(tmp_path):
    garmin = (made.WHITE, (117, 182, 192), (84, 168, 117), made.BROWN)
    terrain = Terrain([Sheet(made.write_sheet(tmp_path / "garmin.tif", colours=garmin))])
    assert terrain.measure(line(north=500))["water"] == 1
    assert terrain.measure(line(north=-1500))["south_forest"] == 1


def test_the_wrong_raster_or_place_is_refused(tmp_path):
    sheet, slope = made.write_sheet(tmp_path / "a.tif"), made.write_slope(tmp_path / "b.tif")
    with pytest.raises(InputError, match="holds colours"):
        ElevationModel(sheet)
    with pytest.raises(InputError, match="holds no colours"):
        Sheet(slope)
    with pytest.raises(InputError, match="not on the sheet"):
        Sheet(sheet).samples([("water", 10.5, 46.5), ("water", 10.9, 46.5)])


def test_an_extract_gives_water_woods_roads_and_grades(tmp_path):
    ways = [
        ([(-3000, 0), (3000, 0), (3000, 900), (-3000, 900), (-3000, 0)], {"natural": "water"}),
        ([(0, 0), (3000, 0), (3000, -900), (0, -900), (0, 0)], {}),
        ([(-1000, 0), (-500, 0)], {"highway": "tertiary"}),
        ([(0, 5), (600, 5)], {"highway": "path", "sac_scale": "mountain_hiking"}),
        ([(800, -300), (800, 300)], {"highway": "path", "sac_scale": "alpine_hiking"}),
    ]
    ids = {p: n for n, p in enumerate(dict.fromkeys(p for points, _ in ways for p in points), 1)}
    places = PLANE.degrees(list(ids)).tolist()
    forest = {"type": "multipolygon", "landuse": "forest"}
    elements = [
        *((("node", n), Node(lon=lon, lat=lat)) for n, (lon, lat) in enumerate(places, 1)),
        *((("way", n), Way(tuple(map(ids.get, p)), tags=t)) for n, (p, t) in enumerate(ways, 1)),
        (("way", 9), Way((1, 999), tags={"highway": "primary"})),
        (("relation", 1), Relation((Member("way", 2, "outer"),), tags=forest)),
    ]
    write_osm(elements, tmp_path / "a.osm.pbf")
    Scenery.read(tmp_path / "a.osm.pbf").save(tmp_path / "kept")
    terrain = Terrain(extracts=[Scenery.load(tmp_path / "kept")])
    wanted = {"length": 2, "lakes": 0.5, "woods": 0.25, "rivers": 0, "traffic": 0.26, "grade": 2}
    assert terrain.measure(line()) == approx(wanted, abs=0.04)
    assert list(terrain.measure(line(north=9000))) == ["length"]


def test_a_route_is_cut_where_its_slope_or_cover_changes(tmp_path):
    heights = np.interp(np.arange(601), [0, 200, 400, 600], [500, 500, 800, 500])
    starts = [first for first, _ in segment_ends(line(6000, heights=heights), Terrain())]
    assert starts == approx([0, 100, 200], abs=8)
    assert len(segment_ends(line(6000, heights=500), Terrain())) == 1
    path = made.write_sheet(tmp_path / "sheet.tif")
    into_forest = Line.through(PLANE.degrees([(0, -300), (0, -2300)]), "a")
    cut = segment_ends(into_forest, Terrain([Sheet(path, Sheet(path).samples(made.clicks()))]))
    assert cut[1:] and all(400 < first * into_forest.step < 1000 for first, _ in cut[1:])


def test_andorras_alpine_trails_are_steep_and_graded(shared_data):
    folder = shared_data / "routes/andorra"
    scenery = Scenery.read(folder / "andorra.osm.pbf")
    terrain = Terrain(elevation=[ElevationModel(folder / "N42E001.hgt.zip")], extracts=[scenery])
    trails = [row for row in scenery.table.to_pylist() if row["grade"] >= 4]
    longest = max(shapely.from_wkb([row["wkb"] for row in trails]), key=shapely.length)
    found = terrain.measure(terrain.draped(Line.through(longest.coords, "a")))
    assert found["grade"] >= 4 and 2000 < found["top"] < 2950 and 0.1 < found["gradient"] < 0.5
