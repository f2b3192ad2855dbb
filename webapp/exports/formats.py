"""The formats of export, and which of them a project can give."""

from typing import NamedTuple

from webapp.mapdata.models import Project
from webapp.review.kind import kind_classes


class Format(NamedTuple):
    label: str
    content: str
    """One of "map", "edits", "findings" and "challenge", or the name of a kind."""
    ending: str
    """Empty where it is that of the uploaded file."""


FORMATS = {
    "osmchange": Format("osmChange", "edits", ".osc"),
    "josm": Format("JOSM file", "edits", ".osm"),
    "osm": Format("OSM XML", "map", ".osm"),
    "pbf": Format("OSM PBF", "map", ".osm.pbf"),
    "geojson": Format("GeoJSON", "map", ".geojson"),
    "gpkg": Format("GeoPackage", "map", ".gpkg"),
    "mask": Format("Mask", "map", ""),
    "findings": Format("Findings as GeoJSON", "findings", ".geojson"),
    "findings_csv": Format("Findings as CSV", "findings", ".csv"),
    "maproulette": Format("MapRoulette changes", "challenge", ".geojson"),
    "maproulette_tags": Format("MapRoulette tag fixes", "challenge", ".geojson"),
}
DOWNLOADS = {name: kind.download for name, kind in kind_classes().items() if kind.download}
FORMATS |= {
    name: Format(label, kind, ending)
    for kind, download in DOWNLOADS.items()
    for name, (label, ending) in download.formats.items()
}


def refusal(project: Project, format_: str) -> str | None:
    """Why the project cannot be exported so, or None if it can."""
    layer, content = project.map, FORMATS[format_].content
    if layer is None:
        return "This project has no map yet."
    if format_ == "mask" and layer.format != "mask":
        return "Only a map that was read from a mask can be exported as one."
    if content in ("map", "findings"):
        return None
    if content in DOWNLOADS:
        return DOWNLOADS[content].refusal(project)
    if content == "challenge" and project.demo:
        return "The demo's map is made up, so it cannot become a challenge."
    if layer.format != "osm":
        return "The map is not an OpenStreetMap extract, so its edits cannot go to OpenStreetMap."
    if not layer.versioned:
        return (
            "The extract has no version numbers, so OpenStreetMap could not tell whether these "
            "edits overwrite newer work. Import an extract that keeps its versions."
        )
    return None
