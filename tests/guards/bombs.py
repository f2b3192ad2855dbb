"""For each limit, a file just past it or far past it, and what its reader must say."""

# ruff: noqa: E501 (one case a line)

import bz2
import gzip
import io
import os
import struct
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from PIL import Image
from pyarrow import parquet

from ml.controls.tuning import check_weights
from ml.geo.imagery import describe_imagery
from ml.geo.maps import read_map
from ml.geo.reports import read_reports
from ml.geo.tracks.reading import read_tracks
from ml.places.photos import open_photo, read_facts
from ml.routes.files import read_ratings
from ml.routes.line import read_line
from ml.routes.scenery import Scenery
from ml.routes.sheet import Sheet
from ml.runtime.weights import Weights
from ml.tables.rows import read_table
from tests.guards import files
from tests.guards.files import geojson, geotiff, message, package, package_with_view, zipped
from webapp.photos.place_files import places_of

MB, GB = 2**20, 2**30
RATIO, DAMAGED, READ = "200 times its size", "damaged", "^read$"
PLACES, POINTS = b"id,name,lat,lon,photos\n", b"lat,lon\n"
OSM = b'<osm version="0.6">'


class Case(NamedTuple):
    name: str
    reader: Callable
    content: Callable[[], bytes]
    said: str
    size: int = 0
    """The file is lengthened to this with zeros, which take no room."""
    lowered: tuple = ()
    """A limit and a lower value for it, where a file that reaches it takes minutes to read."""


def places(path):
    return places_of(path, path.with_name("unpacked"))


def gzip_of(start, filler, size=GB):
    return gzip.compress(start) + gzip.compress(filler * (MB // len(filler))) * (size // MB)


def bzip2_of(start):
    return bz2.compress(start) + bz2.compress(b" " * MB) * 10_000


def deflated(size):
    """A stream of zeros that never ends properly."""
    packer = zlib.compressobj(wbits=-15)
    return (packer.compress(bytes(MB)) + packer.flush(zlib.Z_FULL_FLUSH)) * (size // MB)


def zip_stating(name, packed, method, size):
    """A zip of one member that is packed already, and said to unpack to this size."""
    data = bytearray(zipped({name: packed}, zipfile.ZIP_STORED))
    for at in (8, data.rindex(b"PK\1\2") + 10):
        struct.pack_into("<H", data, at, method)
        struct.pack_into("<I", data, at + 14, size)
    return bytes(data)


def zip_cases(door, reader, member, most):
    def bomb(size):
        return zip_stating(member, deflated(150 * MB), zipfile.ZIP_DEFLATED, size)

    def listing():
        return bytes(65 * MB) + struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 1, 1, 65 * MB, 0, 0)

    few = dict.fromkeys(map(str, range(12)), "")
    bzip2 = partial(zip_stating, member, bzip2_of(b""), zipfile.ZIP_BZIP2, 100)
    return [
        Case(f"{door}-bomb.zip", reader, partial(bomb, 150 * MB), RATIO),
        Case(f"{door}-understated.zip", reader, partial(bomb, 100), DAMAGED),
        Case(f"{door}-bzip2.zip", reader, bzip2, "unusual compression"),
        Case(f"{door}-listing.zip", reader, lambda: b"PK\3\4" + listing(), "over 64 MB"),
        Case(f"{door}-many.zip", reader, lambda: zipped(few), "over 10 files", lowered=(most, 10)),
    ]


def pbf(blocks):
    def block(kind, raw):
        blob = message((2, len(raw)), (3, zlib.compress(raw)))
        head = message((1, kind), (3, len(blob)))
        return len(head).to_bytes(4) + head + blob

    nodes = message(*((field, bytes(5 * MB)) for field in (1, 8, 9)))
    data = block("OSMData", message((1, message((1, ""))), (2, message((2, nodes)))))
    return block("OSMHeader", b"") + data * blocks


def entities(root):
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    return f'<!DOCTYPE {root} [<!ENTITY e0 "a">{levels}]><{root} version="&e10;"/>'.encode()


def parquet_of(**columns):
    parquet.write_table(pa.table(columns), file := io.BytesIO(), store_schema=False)
    return file.getvalue()


def one_value(value, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), pa.array([value]))


def picture(format_, size=(64, 48), **options):
    Image.new("L", size).save(file := io.BytesIO(), format_, **options)
    return file.getvalue()


def png(width=64, height=48, chunk=(b"tEXt", b"a\0b")):
    chunks = [(b"IHDR", struct.pack(">2I5B", width, height, 8, 0, 0, 0, 0)), chunk]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)
        for kind, data in [*chunks, (b"IDAT", zlib.compress(bytes(65 * 48))), (b"IEND", b"")]
    )


def overlapping_exif():
    """Each of 60,000 tags has the whole of it as its value."""
    tags = b"".join(struct.pack("<2H2I", 1000 + n, 7, 700_000, 8) for n in range(60_000))
    return png(chunk=(b"eXIf", b"II*\0" + struct.pack("<IH", 8, 60_000) + tags + bytes(4)))


def many_scans():
    data = picture("JPEG", (4000, 3000), progressive=True)
    return data[:-2] + data[data.rindex(b"\xff\xda") : -2] * 50_000 + data[-2:]


def rows(header, row, count):
    return lambda: header + row * count


def repeated_features(count):
    return b'{"type":"FeatureCollection","features":[%s]}' % b",".join(
        [b'{"type":"Feature"}'] * count
    )


_TILED = {"tiled": True, "compress": "deflate"}
_ENDLESS = "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n)"
_DEFAULTED = f"""
    CREATE TABLE wide AS SELECT i FROM {_ENDLESS} LIMIT 20000;
    ALTER TABLE wide ADD COLUMN text DEFAULT '{"a" * 50_000}';
"""
_ROAD = b'<node id="1" lat="48" lon="11"/><node id="2" lat="48" lon="11.1"/>' + (
    b'<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="path"/></way>'
)
_REF = b'<nd ref="1000000000000000"/>'
_NESTED, _DEEP = b"<a>" * 10**6, b'{"a":' * 10**6

MAPS = [
    *zip_cases("layer", read_map, "a.shp", "ml.geo.layers.archive._MAX_MEMBERS"),
    Case("bomb.osm.gz", read_map, lambda: gzip_of(OSM + b"<!--", b" "), RATIO),
    Case("bomb.osm.bz2", read_map, lambda: bzip2_of(OSM + b"<!--"), RATIO),
    Case("bomb.osm.pbf", read_map, lambda: pbf(100), RATIO),
    Case("extract.osm.pbf", Scenery.read, lambda: pbf(100), RATIO),
    Case("entities.osm", read_map, lambda: entities("osm"), "entities"),
    Case("nested.osm", read_map, lambda: OSM + _NESTED, DAMAGED),
    Case("long-way.osm", read_map, lambda: OSM + b'<way id="1">' + _REF * 500_000 + b"</way></osm>", "element of over 8 MB"),
    Case("shapes.osm", Scenery.read, lambda: OSM + _ROAD + b"</osm>", "over 0 shapes", lowered=("ml.routes.scenery.MAX_SHAPES", 0)),
    Case("large-layer.zip", read_map, lambda: zipped({"a.gpkg": "a" * 20}), "a layer may have", lowered=("ml.geo.layers.archive.MAX_BYTES", 10)),
    Case("large.zip", read_map, lambda: zipped({"a.gpkg": "a" * 50}), "unpacks to over .* GB", lowered=("ml.geo.layers.archive.MAX_BYTES", 10)),
    Case("long-crs.zip", read_map, lambda: zipped(files.layer(".shp") | {"roads.prj": " " * 2 * MB}), "over 1 MB of text"),
    Case("large.geojson", read_map, geojson, "may have 1 GB", GB + 1),
    Case("nested.geojson", read_map, lambda: _DEEP, "not a GeoJSON"),
    Case("view.gpkg", read_map, lambda: package_with_view("SELECT * FROM roads"), READ),
    Case("endless.gpkg", read_map, lambda: package_with_view(f"SELECT i AS fid, geom FROM roads, {_ENDLESS}"), "view that cannot be read"),
    Case("computed.gpkg", read_map, lambda: package("ALTER TABLE roads ADD COLUMN b BLOB AS (zeroblob(900000000))"), "view that cannot be read"),
    Case("defaults.gpkg", read_map, lambda: package(_DEFAULTED), RATIO),
]  # fmt: skip

RASTERS = [
    Case("pixels.tif", read_map, lambda: geotiff(width=2**17 + 1, height=2**17, blockxsize=4096, blockysize=4096, **_TILED), "at most"),
    Case("pixels.png", read_map, lambda: png(200_000, 200_000), "at most"),
    Case("side.tif", describe_imagery, lambda: geotiff(width=2**19 + 1, height=16, **_TILED), "to a side"),
    Case("bands.tif", describe_imagery, lambda: geotiff(count=33), "over 32 bands"),
    Case("block.tif", Sheet, lambda: geotiff(dtype="float64", blockxsize=16384, blockysize=16384, **_TILED), "blocks too large"),
    Case("legend.tif", lambda path: Sheet(path).samples([("water", 11, 48)] * 61), geotiff, "at most 60 samples"),
    Case("roads.tif", read_map, lambda: geotiff(files.road_mask()), "over 10 pixels long", lowered=("ml.geo.masks.reading.MAX_CENTRE_PIXELS", 10)),
    Case("coarse.tif", read_map, lambda: geotiff(transform=files.PLACED["transform"] * files.PLACED["transform"].scale(200)), "too coarse"),
]  # fmt: skip

TRACKS = [
    *zip_cases("tracks", read_tracks, "a.gpx", "ml.geo.tracks.archives.MAX_MEMBERS"),
    Case("bomb.gpx.gz", read_tracks, lambda: gzip_of(b"<gpx>", b" ", 150 * MB), RATIO),
    Case("deep.gz", read_tracks, lambda: gzip.compress(gzip.compress(gzip.compress(b"a"))), "2 deep"),
    Case("large.gpx", read_tracks, lambda: b"<gpx>", "over 256 MB", 256 * MB + 1),
    Case("route.gpx", read_line, lambda: b"<gpx>", "may have 64 MB", 64 * MB + 1),
    Case("far.csv", read_line, lambda: POINTS + b"1,1\n60,1\n", "5,000 km"),
    Case("entities.gpx", read_tracks, lambda: entities("gpx"), "entit"),
    Case("nested.gpx", read_tracks, lambda: b"<gpx>" + _NESTED, "nested too deeply"),
    Case("text.kml", read_tracks, lambda: b"<kml><a>" + b"1" * 11 * MB + b"</a></kml>", DAMAGED),
    Case("elements.gpx", read_tracks, lambda: b"<gpx>" + b"<a/>" * 4 * MB + b"</gpx>", READ),
    Case("point.gpx", read_tracks, lambda: b"<gpx><trkpt>" + b"<a/>" * 4 * MB, "longer than 4 MB"),
    Case("large.json", read_tracks, geojson, "may have 64 MB", 64 * MB + 1),
    Case("values.json", read_tracks, lambda: b'{"a":[' + b"[]," * 6 * MB, "10,000,000 values"),
    Case("nested.json", read_tracks, lambda: _DEEP, "not a GeoJSON"),
    Case("line.csv", read_tracks, lambda: POINTS + b"1," * MB, "line is longer", 4 * GB),
    Case("columns.csv", read_tracks, lambda: b"a," * 2000 + POINTS, "over 2,000 columns"),
    Case("points.csv", read_tracks, rows(POINTS, b"48,11\n", 1001), "over 1,000 rows", lowered=("ml.geo.tracks.table.MAX_POINTS", 1000)),
    Case("points.parquet", read_tracks, lambda: parquet_of(lat=pa.nulls(50_000_001)), "over 50,000,000 rows"),
    Case("bomb.parquet", read_tracks, lambda: parquet_of(lat=one_value(48.0, 2 * MB), lon=one_value(11.0, 2 * MB)), RATIO),
    Case("cells.parquet", read_tracks, lambda: parquet_of(lat=np.full(10_000, 48.0), lon=np.full(10_000, 11.0), trip=one_value("a" * 900_000, 10_000)), READ),
    Case("shapes.parquet", read_tracks, lambda: parquet_of(geometry=one_value(bytes(900_000), 10_000)), "must hold points"),
]  # fmt: skip

TABLES = [
    *zip_cases("places", places, "a.csv", "webapp.photos.place_files.MAX_FILES"),
    Case("places.csv", places, rows(PLACES, b"1,a,1,1\n", 5_000_000), "over 50,000 rows"),
    Case("places.geojson", places, lambda: repeated_features(50_001), "over 50,000 features"),
    Case("large-places.csv", places, lambda: PLACES, "larger than 64 MB", 64 * MB + 1),
    Case("photos.csv", places, lambda: PLACES + b"1,a,1,1," + b"a;" * 11, "over 10 photos", lowered=("webapp.photos.place_files.MAX_FILES", 10)),
    Case("large.csv", partial(read_table, required=["lat"]), rows(POINTS, b"1,1\n", 2000), "larger than 256 MB", 256 * MB + 1),
    Case("cells.csv", partial(read_table, required=["lat"]), rows(b"a," * 1998 + POINTS, b"1\n", 10**6), "over 15,000 rows"),
    Case("ratings.csv", partial(read_ratings, routes=["a"]), lambda: b"route," + b",".join(b"q%d" % n for n in range(51)) + b"\na,1\n", "1 to 50 qualities"),
    Case("large-findings.json", read_reports, geojson, "100 MB", 100 * MB + 1),
    Case("findings.xml", read_reports, lambda: b"<analysers><analyser>" + b"<error/>" * 50_001 + b"</analyser></analysers>", "50,000 findings"),
    Case("nested-findings.json", read_reports, lambda: _DEEP, "not a GeoJSON"),
    Case("nested-findings.xml", read_reports, lambda: b"<analysers>" + _NESTED, DAMAGED),
    Case("entities.xml", read_reports, lambda: entities("analysers"), "entit"),
]  # fmt: skip

PHOTOS = [
    Case("photo-pixels.png", read_facts, lambda: png(11_000, 11_000), "120 million pixels"),
    Case("many-pixels.png", read_facts, lambda: png(10**6, 10**6), "120 million pixels"),
    Case("text.png", open_photo, lambda: png(chunk=(b"zTXt", b"a\0\0x\x9c" + deflated(GB))), DAMAGED),
    Case("exif.png", read_facts, overlapping_exif, READ),
    Case("scans.jpg", open_photo, many_scans, "over 200 scans"),
]  # fmt: skip

WEIGHTS = [
    Case("trees.safetensors", check_weights, lambda: files.weights("controls", {"alone": np.frombuffer(b"x\x9c" + deflated(4 * GB), np.uint8)}), "does not fit"),
    Case("header.safetensors", Weights.load, lambda: (3 * GB).to_bytes(8, "little"), "not a file of mapmend weights", 4 * GB),
]  # fmt: skip

CASES = [*MAPS, *RASTERS, *TRACKS, *TABLES, *PHOTOS, *WEIGHTS]


def write(case, folder):
    (path := folder / case.name).write_bytes(case.content())
    if case.size:
        os.truncate(path, case.size)
    return path
