"""What lies near what, in metres on a plane."""

import numpy as np
import shapely

from ml.geo.projection import Floats


def distances_to(tree: shapely.STRtree, shapes: np.ndarray, most: float | None = None) -> Floats:
    """From each shape to the nearest in the tree, cut off at `most`."""
    (found, _), metres = tree.query_nearest(shapes, most, return_distance=True, all_matches=False)
    distances = np.full(len(shapes), most or np.inf, float)
    distances[found] = metres
    return distances


def near(points: Floats, others: Floats, within: Floats | float) -> np.ndarray:
    """The indices of each point and each of the others that are so close, in two rows."""
    return shapely.STRtree(shapely.points(others)).query(shapely.points(points), "dwithin", within)


def pairs_within(points: Floats, within: float) -> np.ndarray:
    """The same among the points themselves, each pair once."""
    pairs = near(points, points, within)
    return pairs[:, pairs[0] < pairs[1]]
