"""The lines along which many trips leave a map's roads."""

from collections.abc import Iterator

import cv2
import numpy as np
import shapely
from scipy.ndimage import uniform_filter1d
from scipy.spatial import KDTree

from ml.arrays import spans
from ml.geo.projection import Floats
from ml.geo.skeleton import centre_pixels, trace
from ml.geo.vectors import cross, dot, doubled, heading, left, norm, unit
from ml.graph.elements import Node, Way
from ml.graph.map import Map
from ml.graph.network import Network
from ml.roads.evidence.trips import GATE_M, Steps, gates_on
from ml.roads.evidence.uncovered import arms_at

FEWEST_TRIPS = 5
"""Every point of a line is the mean of at least so many, so no one trip can be read from it."""
_OFF_ROAD_M, _OFF_COURSE = 15, np.radians(35)
_SCATTER_M = 45
_PIXEL_M = 2.0
_TILE_PX, _RIM_PX = 384, 64
_BLUR_M, _SURROUND_M = 5.0, 14.0
_SPACING_M = 6
_SHORT_OF_M = 35


def driven_lines(steps: Steps, network: Network) -> Map:
    """As a map of its own, to be compared like a mask or a layer."""
    strays = steps[_is_stray(steps, network)]
    pixels = np.concatenate([np.zeros((0, 3)), *_ridge_pixels(strays)])
    corner = pixels.min(axis=0, initial=0) * (1, 1, 0)
    lines = [(line + corner)[:, :2] * _PIXEL_M for line in trace(pixels - corner)]
    ids: dict[tuple[float, float], int] = {}
    ways = [
        tuple(ids.setdefault((x, y), len(ids) + 1) for x, y in line.tolist())
        for line in _to_dead_ends(list(_shared_stretches(lines, steps)), steps, network)
    ]
    degrees = network.plane.degrees(np.reshape(list(ids), (-1, 2))).tolist()
    return Map(
        {id_: Node(*lon_lat) for id_, lon_lat in enumerate(degrees, 1)},
        {id_: Way(nodes, tags={"highway": "road"}) for id_, nodes in enumerate(ways, 1)},
    )


def _placed(points: Floats, directions: Floats) -> Floats:
    scale = _OFF_ROAD_M / (2 * np.sin(_OFF_COURSE))
    return np.column_stack([points, scale * doubled(directions)])


def _is_stray(steps: Steps, network: Network) -> np.ndarray:
    """Off every road that runs its way, and more than the scatter round a busy one."""
    edges = np.flatnonzero(network.length > 0)
    dense = shapely.segmentize(network.lines.geometries[edges], _OFF_ROAD_M / 2)
    on_roads, index = shapely.get_coordinates(dense, return_index=True)
    edge = edges[index]
    way, middle, courses = steps.end - steps.start, steps.middle, network.direction[2 * edge]
    tree = KDTree(_placed(on_roads, courses), balanced_tree=False)
    apart, nearest = tree.query(_placed(middle, unit(way)), distance_upper_bound=_SCATTER_M)
    off, nearest = apart >= _OFF_ROAD_M, nearest.clip(max=len(edge) - 1)
    aside = middle - on_roads[nearest]
    ahead = abs(dot(aside, courses[nearest])) > abs(cross(aside, courses[nearest])) + 5
    beside = (apart < _SCATTER_M) & ~ahead
    stretch = network.stretch[edge][nearest]
    on, strays = (np.bincount(stretch, norm(way) * own) for own in (~off, off & beside))
    stray = off & ~(beside & (strays < 0.6 * on)[stretch])
    # With the short steps before and after, a line reaches the road that it leaves.
    follows = (steps.start == np.roll(steps.end, 1, axis=0)).all(axis=1)
    next_to = np.roll(stray, 1) & follows | np.roll(stray & follows, -1)
    return stray | next_to & (norm(way) < _OFF_ROAD_M)


def _ridge_pixels(steps: Steps) -> Iterator[Floats]:
    """Tile by tile, and only where there are trips, so that memory does not grow with the area."""
    size = _TILE_PX * _PIXEL_M
    tree = KDTree(steps.middle)
    for tile in np.unique(steps.middle // size, axis=0):
        near = steps[np.array(tree.query_ball_point((tile + 0.5) * size, size * 0.75, p=np.inf))]
        if len(np.unique(near.trip)) >= FEWEST_TRIPS:
            corner = tile * _TILE_PX - _RIM_PX
            pixels = centre_pixels(_ridges(_traffic(near, corner)))
            inside = ((pixels[:, :2] >= _RIM_PX) & (pixels[:, :2] < _RIM_PX + _TILE_PX)).all(axis=1)
            yield pixels[inside] + (*corner, 0)


def _traffic(steps: Steps, corner: Floats) -> np.ndarray:
    """Pixels of driving in each pixel."""
    start, way = steps.start / _PIXEL_M - corner, (steps.end - steps.start) / _PIXEL_M
    counts = np.ceil(norm(way)).astype(int)
    step, place = spans(0, counts)
    share = (place + 0.5) / counts[step]
    side = _TILE_PX + 2 * _RIM_PX
    x, y = (start[step] + share[:, None] * way[step]).round().astype(int).T
    inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < side)
    weights = (norm(way) / counts)[step]
    return np.bincount((y * side + x)[inside], weights[inside], side**2).reshape(side, side)


def _ridges(traffic: Floats) -> np.ndarray:
    """Scaled so that a bundle of trips on one line is as high as it has trips."""
    near, around = (
        cv2.GaussianBlur(traffic.astype(np.float32), (0, 0), metres / _PIXEL_M)
        for metres in (_BLUR_M, _SURROUND_M)
    )
    trips = near * np.sqrt(2 * np.pi) * _BLUR_M / _PIXEL_M
    return (trips > 0.4 * FEWEST_TRIPS) & (near > 1.15 * around)


def _to_dead_ends(lines: list[Floats], steps: Steps, network: Network) -> Iterator[Floats]:
    """Sparse fixes cut corners, so a line may stop short of the dead end that its trips use."""
    tips = np.flatnonzero(network.degree[network.head] == 1)
    if len(tips):
        behind = network.xy[network.head[tips]] - GATE_M * network.direction[tips]
        gates = steps.passes(behind, network.direction[tips]).gate
        tips = tips[np.bincount(gates, minlength=len(tips)) >= FEWEST_TRIPS]
    used, arms = network.xy[network.head[tips]], arms_at(lines)
    for line in lines:
        for _ in range(2):
            way = used - line[0]
            ahead = (norm(way) < _SHORT_OF_M) & (dot(unit(way), heading(line)) > 0.5)
            if ahead.any() and arms[tuple(line[0])] == 1:
                line = np.vstack([used[ahead][norm(way[ahead]).argmin()], line])
            line = line[::-1]
        yield line


def _shared_stretches(lines: list[Floats], steps: Steps) -> Iterator[Floats]:
    """Each line moved to the middle of its trips, and cut wherever they are too few."""
    gates = [gates_on(line, _SPACING_M) for line in lines]
    if not gates:
        return
    points, directions = map(np.concatenate, zip(*gates, strict=True))
    passes = steps.passes(points, directions)
    trips = np.bincount(passes.gate, minlength=len(points))
    offsets = np.bincount(passes.gate, passes.offset, len(points)) / np.maximum(trips, 1)
    cuts = np.cumsum([len(own) for own, _ in gates])[:-1]
    moves = offsets[:, None] * left(directions)
    for line, move, many in zip(
        *(np.split(values, cuts) for values in (points, moves, trips >= FEWEST_TRIPS)), strict=True
    ):
        moved = uniform_filter1d(line + move, 3, axis=0, mode="nearest")
        moved[[0, -1]] = line[[0, -1]]  # other lines may end there too
        edges = np.flatnonzero(np.diff(many, prepend=False, append=False)).reshape(-1, 2)
        yield from (moved[start:end] for start, end in edges if end - start > 1)
