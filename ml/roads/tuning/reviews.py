"""What reviewers said of road findings, and the map as it was when they said it."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import shapely
from msgspec import Struct

from ml.geo.projection import Floats, Plane
from ml.graph.classes import NetworkName
from ml.graph.elements import Box, Change
from ml.graph.map import Map
from ml.graph.sketch import Sketch
from ml.learning.areas import held_out
from ml.roads.breaking import Fault
from ml.roads.mend.examples import TOLERANCE_M


class Review(Struct, frozen=True, kw_only=True):
    district: str
    """The name of the file that holds its `District`."""
    network: NetworkName
    lon: float
    lat: float
    seen: Sketch | None
    """The proposal that the reviewer was looking at."""
    target: Sketch | None
    """What they accepted or drew. None for a rejection."""

    @property
    def sketch(self) -> Sketch:
        """The drawing that the verdict is about."""
        return self.target or self.seen or Sketch()


class District(Struct, frozen=True):
    map: Map
    """With a margin round the box, and with the reviewed faults still in it."""
    box: Box

    @classmethod
    def before(cls, part: Map, box: Box, mends: Sequence[Change]) -> "District":
        """The part without these changes, which come oldest first."""
        elements = dict(part.elements()) | {(c.type, c.id): c.before for c in reversed(mends)}
        kept = ((key, element) for key, element in elements.items() if element)
        earlier = Map.of(kept, part.bounds)
        earlier.meta = part.meta
        return cls(earlier, box)

    @classmethod
    def load(cls, path: Path) -> "District":
        return msgspec.msgpack.decode(path.read_bytes(), type=cls)

    def save(self, path: Path) -> None:
        path.write_bytes(msgspec.msgpack.encode(self))

    def teaches(self, plane: Plane, xy: Floats) -> np.ndarray:
        """Whether retraining may learn from each of these points."""
        lon_lat = plane.degrees(xy)
        return self.box.holds(*lon_lat.T) & ~held_out(lon_lat)


def tips_of(sketch: Sketch, ends: frozenset[int]) -> frozenset[int]:
    """The dead ends that the drawing joins up."""
    return ends & {id_ for type_, id_ in sketch.named() if type_ == "node"}


def fault_of(review: Review, ends: frozenset[int]) -> Fault:
    """The fault that its drawing would mend. It lies where the drawing meets a road."""
    sketch = review.sketch
    outer = (
        vertex for stroke in sketch.strokes for vertex in (stroke.vertices[0], stroke.vertices[-1])
    )
    goals = ((v.lon, v.lat) for v in outer if v.ways or v.node not in ends)
    return Fault("", *next(goals, (review.lon, review.lat)), tips_of(sketch, ends), [])


def agree(one: Sketch, other: Sketch, ends: frozenset[int], plane: Plane) -> bool:
    """Whether two drawings join the same ends by much the same course, or erase the same."""
    if not (one.strokes and other.strokes):
        return one == other
    apart = shapely.hausdorff_distance(_shape(one, plane), _shape(other, plane), 0.2)
    return tips_of(one, ends) == tips_of(other, ends) and apart <= TOLERANCE_M


def _shape(sketch: Sketch, plane: Plane) -> shapely.MultiLineString:
    """A lone vertex is a line of no length."""
    lines = ([(v.lon, v.lat) for v in (*s.vertices, s.vertices[-1])] for s in sketch.strokes)
    return shapely.MultiLineString([plane.metres(line) for line in lines])
