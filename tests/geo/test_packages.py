"""GeoPackages and Shapefiles."""

import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pyogrio
import pytest
import shapely

from ml.errors import InputError
from ml.geo.maps import ReadOptions, read_map, write_map
from ml.graph.edits import apply
from ml.graph.sketch import Sketch, Stroke, Vertex, sketch_edits
from tests.geo.layers import features_in, line, save

ROADS = shapely.from_wkt(
    [
        "MULTILINESTRING Z ((400000.123 300000 5, 400100 300000 6),"
        " (400000 300050 5, 400100 300050 6))",
        "MULTILINESTRING Z ((400140 300000 7, 400300 300000.456 9))",
    ]
)
COLUMNS = {
    "name": np.array(["Straße & <b>", None], object),
    "lanes": np.array([2, 0], "int32"),
    "big": np.array([2**53 + 1, 0]),
    "speed": np.array([48.25, np.nan]),
    "paved": np.array([True, False]),
    "built": np.array(["1999-12-31", "NaT"], "datetime64[D]"),
}


def create(path, columns=COLUMNS, shapes=ROADS, kind="MultiLineString Z", **options):
    nulls = [np.array([False, name != "fid"]) for name in columns]
    arrays = list(columns.values())
    pyogrio.raw.write(
        path,
        shapely.to_wkb(shapes),
        arrays,
        list(columns),
        nulls,
        geometry_type=kind,
        crs="EPSG:27700",
        **options,
    )
    return path


def contents(path, layer=None):
    meta, fids, shapes, arrays = pyogrio.raw.read(
        path, layer=layer, return_fids=True, datetime_as_string=True
    )
    return str(meta), fids.tolist(), shapes.tolist(), str([array.tolist() for array in arrays])


def rows(path, table):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(f"SELECT * FROM {table}").fetchall()


@pytest.mark.parametrize("name", ["in.gpkg", "in.shp", "a!b c.GPKG"])
def test_types_nulls_heights_and_crs_come_through(tmp_path, name):
    made = create(tmp_path / f"in{name[name.index('.') :].lower()}")
    before, output = contents(made), tmp_path / f"out{made.suffix}"
    map_ = read_map(made.rename(tmp_path / name))
    assert map_.nodes[-1].lon == pytest.approx(-2.0, abs=0.01)
    write_map(map_, output)
    assert contents(output) == before


def test_a_geopackage_keeps_its_ids_times_and_other_layers(tmp_path):
    times = np.array(["2020-02-03T04:05:06.789", "NaT"], "datetime64[ms]")
    columns = {**COLUMNS, "seen": times, "fid": np.array([7, 40])}
    source = create(
        tmp_path / "in.gpkg", columns, layer="streets", gdal_tz_offsets={"seen": np.array([100, 0])}
    )
    create(source, {}, shapely.points([[1, 2], [3, 4]]), "Point", layer="wells")
    map_ = read_map(source)
    ends = [map_.ways[-1].nodes[-1], map_.ways[-3].nodes[0]]
    stroke = Stroke(
        tuple(Vertex(map_.nodes[id_].lon, map_.nodes[id_].lat, id_) for id_ in ends),
        {"highway": "road", "lanes": "2"},
    )
    map_.commit(apply(map_, sketch_edits(map_, Sketch((stroke,))), map_.unused_ids()))
    write_map(map_, tmp_path / "out.gpkg", source)

    *kept, new = rows(tmp_path / "out.gpkg", "streets")
    assert kept == rows(source, "streets")
    assert (new[0], new[3], new[5]) == (41, 2, 48.25)
    assert rows(tmp_path / "out.gpkg", "wells") == rows(source, "wells")
    drawn = shapely.from_wkb(contents(tmp_path / "out.gpkg", "streets")[2][-1])
    assert drawn.wkt == "MULTILINESTRING Z ((400100 300000 6, 400140 300000 7))"


def test_triggers_that_an_export_would_set_off_are_dropped_and_other_layers_keep_theirs(tmp_path):
    source = create(tmp_path / "in.gpkg", layer="roads")
    create(source, layer="rails")
    with closing(sqlite3.connect(source)) as database:
        database.execute(
            "CREATE TRIGGER rtree_own BEFORE DELETE ON gpkg_contents "
            "BEGIN SELECT raise(ABORT, 'it ran'); END"
        )
    write_map(read_map(source, ReadOptions(layer="roads")), tmp_path / "out.gpkg", source)
    with closing(sqlite3.connect(tmp_path / "out.gpkg")) as database:
        found = database.execute("SELECT tbl_name FROM sqlite_master WHERE type = 'trigger'")
        tables = {table for (table,) in found}
    assert {"roads", "rails"} <= tables and "gpkg_contents" not in tables


def test_several_line_layers_need_a_choice(tmp_path):
    source = create(create(tmp_path / "in.gpkg", layer="roads"), layer="rivers")
    with pytest.raises(InputError, match=r"name the layer\. Its layers are: roads, rivers"):
        read_map(source)
    assert read_map(source, ReadOptions(layer="Rivers")).meta["layer"]["name"] == "rivers"


def test_a_zip_as_a_mac_makes_it_reads_like_the_shapefile(tmp_path):
    source = create(tmp_path / "in.shp")
    with zipfile.ZipFile(tmp_path / "upload.zip", "w") as archive:
        for part in sorted(tmp_path.glob("in.*")):
            archive.write(part, f"folder/in{part.suffix.upper()}")
            archive.writestr(f"__MACOSX/folder/._{part.name}", "junk")
    assert read_map(tmp_path / "upload.zip") == read_map(source)


def test_a_projected_layer_becomes_geojson_in_degrees(tmp_path):
    write_map(read_map(create(tmp_path / "in.gpkg")), tmp_path / "out.geojson")
    first = features_in(tmp_path / "out.geojson")[0]
    assert first["geometry"]["coordinates"][0][0] == pytest.approx([-2.0, 52.6, 5], abs=0.01)
    assert first["properties"]["big"] == 2**53 + 1


@pytest.mark.parametrize("ending", ["gpkg", "shp", "zip", "osm", "osm.pbf"])
def test_geojson_writes_to_every_format_and_always_alike(tmp_path, ending):
    gate = {
        "type": "Feature",
        "properties": {"barrier": "gate"},
        "geometry": {"type": "Point", "coordinates": [1, 2]},
    }
    features = [
        line((0, 0), (50, 0), id="a", name="Elm", NAME=1, fid="x"),
        line((50, 0), (50, 50), fid=[2]),
        gate,
    ]
    map_ = read_map(save(tmp_path / "in.geojson", features))
    for folder in "ab":
        write_map(map_, tmp_path / folder / f"out.{ending}")
    again = read_map(tmp_path / "a" / f"out.{ending}")
    assert [way.nodes for way in again.ways.values()] == [way.nodes for way in map_.ways.values()]
    assert again.ways[-1].tags["name"] == "Elm"
    assert (tmp_path / "a" / f"out.{ending}").read_bytes() == (
        tmp_path / "b" / f"out.{ending}"
    ).read_bytes()


@pytest.mark.parametrize("part", ["gpkg", "shp", "dbf", "shx"])
def test_a_cut_file_is_refused(tmp_path, part):
    source = create(tmp_path / ("in.gpkg" if part == "gpkg" else "in.shp"))
    whole = source.with_suffix(f".{part}").read_bytes()
    source.with_suffix(f".{part}").write_bytes(whole[: len(whole) * 9 // 10])
    with pytest.raises(InputError, match="cut short"):
        read_map(source)


def test_a_shapefile_without_its_parts_is_refused(tmp_path):
    source = create(tmp_path / "in.shp")
    source.with_suffix(".prj").unlink()
    with pytest.raises(InputError, match="give its CRS"):
        read_map(source)
    assert read_map(source, ReadOptions(crs="EPSG:27700")).nodes[-1].lat == pytest.approx(
        52.6, abs=0.01
    )
    source.with_suffix(".dbf").unlink()
    with pytest.raises(InputError, match=r"in\.dbf is missing"):
        read_map(source)


@pytest.mark.parametrize("name", ["in.gpkg", "in.shp", "in.zip", "in.geojson"])
def test_a_file_that_points_to_another_is_not_followed(tmp_path, name):
    other = create(tmp_path / "other.gpkg", layer="roads")
    layer = f'<OGRVRTLayer name="roads"><SrcDataSource>{other}</SrcDataSource></OGRVRTLayer>'
    (tmp_path / name).write_text(f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>")
    with pytest.raises(InputError, match=name):
        read_map(tmp_path / name)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_coordinate_that_is_no_number_is_refused(tmp_path):
    shapes = shapely.linestrings([[(4, 3), (4, 3.1)], [(4, 3), (np.nan, np.nan)]])
    create(path := tmp_path / "roads.gpkg", shapes=shapes, kind="LineString")
    with pytest.raises(InputError, match="feature 2: a coordinate is not a number"):
        read_map(path, ReadOptions(crs="EPSG:4326"))
