"""More trees for the finder, from the verdicts and from faults put into the project's own streets.

The streets are not sound: an end that nobody has reviewed counts as a sound one only as far as
the current finder believes it to be.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from ml.graph.classes import NetworkName
from ml.graph.network import Network
from ml.roads.locate.examples import Example, truth_of
from ml.roads.locate.finder import Finder, closer_look
from ml.roads.locate.reasons import NEAR_MISS_M
from ml.roads.tuning.reviews import District, Review, fault_of
from ml.runtime.journal import Arrays
from ml.runtime.progress import Progress, Watch
from ml.runtime.trees import Table, rows_of, stacked

_UNREVIEWED, _INVENTED, _ACCEPTED, _REJECTED = range(4)
_MOST_ROUNDS, _ENOUGH_ROWS = 16, 150_000
_REVIEWED_WEIGHT = 3
_INVENTED_SHARE = 0.4
"""What the invented faults weigh together, beside the faults that the map is thought to have."""
_MAP_WEIGHT = 6
"""What all the rounds over a map weigh together, against the trees' regularisation."""
_SETTINGS = {
    "num_leaves": 4,
    "learning_rate": 0.07,
    "lambda_l2": 2,
    "min_sum_hessian_in_leaf": 0.01,
    "max_delta_step": 2,
}
"""Larger trees learn single ends by heart, since every round shows them the same ones."""


def tuned_finder(
    finder: Finder,
    name: NetworkName,
    districts: dict[Path, list[Review]],
    *,
    seconds: float,
    seed: int,
    progress: Progress,
    watch: Callable[[str], Watch],
) -> Arrays:
    """The network's new `fault` and `link` trees. Each district is broken at least once.

    `seconds` are the processor's, so that a busy machine learns as much as a quiet one.
    """
    rng, deadline = np.random.default_rng(seed), time.process_time() + seconds
    measure = partial(_rows, finder, name, rng)
    parts: list[Table] = []
    for rounds in range(1, _MOST_ROUNDS + 1):
        for path, reviews in districts.items():
            progress(f"Breaking the project's {name}", 0.8 * (rounds - 1) / _MOST_ROUNDS)
            parts.append(measure(District.load(path), [r for r in reviews if r.network == name]))
        if (
            time.process_time() > deadline
            or sum(len(part["origin"]) for part in parts) > _ENOUGH_ROWS
        ):
            break
    progress("Growing trees", 0.8)
    rows = stacked(parts)
    broken, weight = np.isin(rows["origin"], (_INVENTED, _ACCEPTED)), _weights(rows, rounds)
    weight *= _MAP_WEIGHT / rounds
    settings = _SETTINGS | {"seed": seed}
    fault = finder.fault.continued(
        rows, broken, weight, watch("faults"), num_iterations=100, **settings
    )
    faults = rows_of(rows, broken)
    link = finder.link.continued(
        faults, faults["match"], weight[broken], watch("links"), num_iterations=30, **settings
    )
    return {"fault": fault.tensor(), "link": link.tensor()}


def _rows(
    finder: Finder,
    name: NetworkName,
    rng: np.random.Generator,
    district: District,
    reviews: list[Review],
) -> Table:
    """The candidates of one freshly broken copy, with where each one's label comes from."""
    example, ends = Example.make(district.map, name, rng), Network(district.map, name).dead_ends
    survey = example.survey
    kept, table = closer_look(survey, example.candidates, finder.sift)
    candidates, invented = example.candidates[kept], example.fault[kept]
    (accepted, match), (rejected, _) = (
        truth_of(survey, candidates, [fault_of(r, ends) for r in reviews if bool(r.target) == real])
        for real in (True, False)
    )
    chance = finder.fault.chance(table) * ~invented
    of_end = np.zeros(len(survey.ends) + 1)
    np.maximum.at(of_end, candidates.ends, chance[:, None] * (candidates.ends >= 0))
    table |= {
        "origin": np.select(
            [invented, accepted >= 0, rejected >= 0], [_INVENTED, _ACCEPTED, _REJECTED], _UNREVIEWED
        ),
        "match": np.where(invented, example.match[kept], match),
        "weight": example.weight[kept],
        "chance": chance,
        "suspicion": np.maximum(chance, of_end[candidates.ends].max(axis=1)),
    }
    taught = district.teaches(survey.network.plane, candidates.hub)
    return {column: values[taught].astype(np.float32) for column, values in table.items()}


def _weights(rows: Table, rounds: int) -> np.ndarray:
    """Where reviewers reject a sort of fault, the map's other such ends are likely sound too.

    Invented faults weigh as much as their sort is thought to occur.
    """
    unreviewed, invented, accepted, rejected = (rows["origin"] == origin for origin in range(4))
    past, far = rows["ahead_m_most"] < 0, rows["metres_most"] > NEAR_MISS_M
    sort = (4 * rows["sort"] + 2 * past + far).astype(int)

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(sort, values)[sort]

    expected = total(rows["chance"] * (accepted | rejected))
    borne_out = np.minimum((total(accepted) + rounds) / (expected + rounds), 1)
    real = total(accepted) + borne_out * total(rows["chance"] * unreviewed)
    each_invented = _INVENTED_SHARE * real / np.maximum(total(invented), 1)
    sound = rows["weight"] * (1 - borne_out * rows["suspicion"])
    return np.select([unreviewed, invented], [sound, each_invented], _REVIEWED_WEIGHT)
