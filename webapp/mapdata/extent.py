"""How far a project's map reaches."""

from ml.graph.elements import Box
from webapp.mapdata.cells import padded
from webapp.mapdata.changesets import map_of
from webapp.mapdata.models import Project


def mapped_area(project: Project, margin_m: float) -> Box:
    """The area that its file claims to cover, or else the one that it does, with a margin."""
    layer = map_of(project)
    return padded(Box(*(layer.bounds or layer.extent or (-180, -90, 180, 90))), margin_m)
