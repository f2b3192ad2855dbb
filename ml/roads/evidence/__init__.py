"""A mask or line layer as evidence about a map: it supports mends, shapes them and adds roads.

`traces` does the same with GPS traces.
"""

from pathlib import Path

from msgspec.structs import replace

from ml.errors import InputError
from ml.findings import Finding
from ml.geo.maps import read_map
from ml.geo.positions import check_overlap
from ml.geo.source import ReadOptions
from ml.graph.elements import Box
from ml.graph.map import Map
from ml.graph.network import Network
from ml.roads.evidence.alignment import aligned
from ml.roads.evidence.extent import Extent
from ml.roads.evidence.missing import missing_roads
from ml.roads.evidence.support import joined_nodes, shaped, weighed
from ml.roads.examine import examine, mend
from ml.roads.options import LISTED_FROM, Options

_SHAPES_UP_TO_M = 150
"""More new road than this is a missing road, not the course of a mend."""


def read_evidence(path: Path, options: ReadOptions = ReadOptions()) -> Map:  # noqa: B008
    # A pixel size gets a mask without georeference as far as the message that fits here.
    evidence = read_map(path, replace(options, pixel_size=1))
    if not evidence.meta.get("mask", {}).get("placed", True):
        raise InputError(f"{path.name}: evidence needs a georeference, as a GeoTIFF has")
    return evidence


def with_evidence(
    map_: Map, findings: list[Finding], evidence: Map, source_name: str, area: Box | None = None
) -> list[Finding]:
    """The findings as the evidence leaves them, and its roads that the map lacks.

    `area` is what `map_` covers, if it is a part of a map. Evidence beyond that is not used.
    Evidence that misses the whole map is refused.
    """
    network = Network(map_)
    if not len(network.xy):
        return findings
    extent = Extent.of(network, area)
    whole, evidence = evidence, extent.part_of(evidence)
    if not evidence.ways:
        if area is None:
            lon, lat = ([getattr(n, axis) for n in whole.nodes.values()] for axis in ("lon", "lat"))
            check_overlap(lon, lat, extent.boxes[0].holds, source_name, "roads")
        return findings
    seen = aligned(evidence, network)
    results = {f.fingerprint: weighed(f, network, seen, source_name) for f in findings}
    owners = {node: f.fingerprint for f in findings[::-1] for node in joined_nodes(f)}
    if "mask" in evidence.meta:  # its own breaks would cut each missing road into pieces
        mend(evidence, examine(evidence, Options(alternatives=False)), 0.5)
    for road in missing_roads(network, Network(evidence, plane=seen.plane), extent, source_name):
        same = [key for key in dict.fromkeys(map(owners.get, road.dead_ends)) if key in results]
        if len(same) == 1 and road.length_m <= _SHAPES_UP_TO_M:
            results[same[0]] = shaped(results[same[0]], road.finding, network)
        elif road.finding.confidence >= max(
            [LISTED_FROM, *(results[key].confidence / 2 for key in same)]
        ):
            for key in same:
                del results[key]
            results[road.finding.fingerprint] = road.finding
    return sorted(results.values(), key=lambda finding: (-finding.confidence, finding.fingerprint))
