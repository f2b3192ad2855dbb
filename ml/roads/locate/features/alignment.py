"""How well the ends of a candidate point at their goals, and suit each other."""

import numpy as np

from ml.geo.projection import Floats
from ml.geo.vectors import cross, dot, norm, turn, unit
from ml.graph.network import Network
from ml.roads.locate.candidates import Candidates
from ml.roads.locate.ends import Ends
from ml.roads.locate.features.columns import equal, pick, spread
from ml.runtime.trees import Table

_PAIRS = np.triu_indices(4, 1)


def aims(ends: Ends, candidates: Candidates) -> Table:
    """How well each road points at its goal."""
    index, goals, rays = candidates.ends, candidates.goals(ends), ends.rays
    leg, heading = goals - pick(ends.xy, index), pick(ends.heading, index)
    curling = pick(turn(rays["far"][1], rays["near"][1]), index)
    offs, misses = {}, {}
    for name, (point, direction) in rays.items():
        to_goal, direction = goals - pick(point, index), pick(direction, index)
        offs[f"{name}_off"] = abs(turn(direction, to_goal))
        misses[f"{name}_miss_m"] = abs(cross(direction, to_goal))
    return {
        "metres": norm(leg),
        "ahead_m": dot(leg, heading),
        **offs,
        **misses,
        "least_miss_m": np.min(list(misses.values()), axis=0),
        "curls_to_goal": curling * np.sign(turn(heading, leg)),
        "off_line_m": abs(cross(unit(goals - pick(ends.trail[:, 1], index)), leg)),
    }


def likeness(network: Network, ends: Ends, candidates: Candidates) -> Table:
    """How the ends of a gap or junction compare, for the two that line up best and for all."""
    one, other = candidates.ends[:, _PAIRS[0]], candidates.ends[:, _PAIRS[1]]

    def both(values: Floats) -> tuple[Floats, Floats]:
        return pick(values, one), pick(values, other)

    tips, headings = both(ends.xy), both(ends.heading)
    chord = tips[0] - tips[1]
    offs = turn(headings[0], -chord), turn(headings[1], chord)
    seconds, courses = (both(values) for values in ends.rays["inner"])
    through_seconds = unit(seconds[0] - seconds[1])
    pairs = {
        "opposed": abs(turn(headings[0], -headings[1])),
        "off_sum": abs(offs[0]) + abs(offs[1]),
        "off_arc": abs(offs[0] + offs[1]),
        "inner_opposed": abs(turn(courses[0], -courses[1])),
        "inner_miss_m": sum(abs(cross(through_seconds, tip - seconds[1])) for tip in tips),
        "apart_m": norm(chord),
        "same_street": equal(*both(network.street[ends.edge])),
        "rank_step": abs(np.subtract(*both(network.rank[ends.edge]))),
        "flow_clash": abs(np.add(*both(network.flow[ends.half_edge]))),
        "level_step": abs(np.subtract(*both(network.level[ends.edge]))),
        "other_tags": 1 - equal(*both(network.tagging[ends.edge])),
    }
    best = np.arange(len(one)), np.nan_to_num(pairs["off_sum"], nan=999).argmin(axis=1)
    return {
        **{f"best_{name}": values[best] for name, values in pairs.items()},
        **spread(
            {name: pairs[name] for name in ("opposed", "apart_m", "same_street", "other_tags")}
        ),
        "flow_sum": abs(np.nansum(pick(network.flow[ends.half_edge], candidates.ends), axis=1)),
    }
