import json

import pytest

from ml.errors import InputError
from ml.places.gazetteer import read_places

OSM = """<osm version="0.6">
<node id="1" lat="47" lon="8"><tag k="shop" v="books"/><tag k="name" v="Otter"/>
  <tag k="brand" v="Otter &amp; Co"/><tag k="alt_name" v="A;B"/><tag k="name:zh-Hans" v="水獭"/>
  <tag k="name:etymology" v="An animal"/><tag k="old_name" v="Heron"/></node>
<node id="2" lat="47" lon="8.001"><tag k="shop" v="vacant"/><tag k="name" v="Gone"/></node>
<node id="3" lat="47.001" lon="8.001"><tag k="place" v="town"/><tag k="name" v="Town"/></node>
<way id="1"><nd ref="1"/><nd ref="2"/><nd ref="3"/><nd ref="99"/><nd ref="1"/>
  <tag k="amenity" v="school"/><tag k="name" v="School"/></way>
<relation id="1"><member type="way" ref="1" role="outer"/><member type="relation" ref="1" role=""/>
  <tag k="shop" v="mall"/><tag k="brand" v="Mall"/></relation>
</osm>"""


def written(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def test_osm_gives_open_points_and_areas_with_all_their_names(tmp_path):
    shop, school, mall = read_places(written(tmp_path, "map.osm", OSM))
    assert (shop.id, shop.names) == ("node/1", ("Otter", "Otter & Co", "A", "B", "水獭"))
    assert (school.id, mall.id, mall.names) == ("way/1", "relation/1", ("Mall",))
    assert (school.lon, school.lat) == pytest.approx((8.0005, 47.0005), abs=1e-6)
    assert school.reach_m == mall.reach_m == pytest.approx(67, abs=1)


def test_a_table_names_photos_and_other_names_and_may_repeat_a_row(tmp_path):
    row = "7,Café,47.5,8.25,a.jpg; b\\c.jpg,Otter,NA\n"
    text = f"id,name,lat,lon,photos,brand,alt_name\n{row}{row}"
    (cafe,) = read_places(written(tmp_path, "places.csv", text))
    assert cafe.names == ("Café", "Otter")
    assert cafe.photos == (tmp_path / "a.jpg", tmp_path / "b/c.jpg")


def test_geojson_in_another_coordinate_system(tmp_path):
    square = {"type": "Polygon", "coordinates": [[[-30, -40], [30, -40], [30, 40], [-30, -40]]]}
    properties = {"NAME": "Otter", "name:ru": "Выдра", "photos": ["a.jpg"], "floors": None}
    feature = {"type": "Feature", "id": 0, "geometry": square, "properties": properties}
    crs = {"type": "name", "properties": {"name": "EPSG:3857"}}
    text = json.dumps({"type": "FeatureCollection", "crs": crs, "features": [feature]})
    (otter,) = read_places(written(tmp_path, "places.geojson", text))
    assert (otter.id, otter.names, otter.photos) == ("0", ("Otter", "Выдра"), (tmp_path / "a.jpg",))
    assert (otter.lon, otter.lat, otter.reach_m) == pytest.approx((0, 0, 50), abs=0.5)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.csv", "id,name,lat,lon\n1,A,1,1\n1,B,1,1", "line 3: another place has the id '1'"),
        ("p.csv", "id,lat,lon\n1,1,1", "no column is named name"),
        ("p.csv", "id,name,lat,lon\n", "holds no places"),
        ("p.geojson", '{"type": "Feature", "properties": {"name": "A"}}', "1: has no position"),
    ],
)
def test_bad_tables_are_refused_by_place_and_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_places(written(tmp_path, name, text))
