import copy

import numpy as np
import pytest

from ml.geo.town import generate_town
from ml.graph.edits import revert
from ml.graph.network import Network
from ml.graph.tagging import flow
from ml.roads.breaking import break_map
from ml.roads.examine import Options, examine, mend
from ml.roads.inpaint.models import load_inpainter
from ml.roads.mend.examples import Examples
from ml.roads.mend.inpainted import inpainted_lines
from ml.runtime.weights import SHIPPED
from tests.roads.blocks import block, gap, side_street


def mended(drawing, options=Options()):  # noqa: B008
    assert mend(drawing.map, examine(drawing.map, options), 0.5)
    assert examine(drawing.map) == []
    return drawing


def junction_of(drawing, one, other):
    (shared,) = set(drawing.map.ways[one].nodes) & set(drawing.map.ways[other].nodes)
    node = drawing.map.nodes[shared]
    return tuple(map(round, drawing.plane.metres((node.lon, node.lat))))


def test_a_straight_gap_costs_no_new_node_or_way():
    drawing = mended(gap())
    assert min(*drawing.map.nodes, *drawing.map.ways) > 0
    assert junction_of(drawing, 2, 3) in [(-19, 0), (19, 0)]


@pytest.mark.parametrize("oneway", ["yes", "-1"])
def test_a_mend_keeps_the_name_and_the_direction_of_travel(oneway):
    drawing = block()
    drawing.road((-200, 0), (-90, 0), (-19, 0), oneway=oneway)
    named = drawing.road((19, 0), (80, 0), (200, 0), oneway=oneway, name="Walnut Street")
    assert mended(drawing).points(named) == [(-19, 0), (19, 0), (80, 0), (200, 0)]
    assert flow(drawing.map.ways[named].tags) == flow({"oneway": oneway})


def test_a_gap_beside_a_bridge_is_mended_on_the_ground():
    drawing = block()
    bridge = drawing.road(
        (-200, 0), (-90, 0), (-6, 0), name="Walnut Street", bridge="yes", layer="1"
    )
    drawing.road((6, 0), (80, 0), (200, 0), name="Walnut Street")
    drawing.commit(examine(drawing.map)[0].proposals[0].edits)
    assert junction_of(drawing, 2, 3) == drawing.points(bridge)[-1] == (-6, 0)


def test_a_gap_in_a_bend_follows_the_bend():
    drawing = block()
    arc = [(70 * np.cos(a), 70 * np.sin(a)) for a in np.radians(np.arange(180, -1, -10))]
    drawing.road((-200, 0), *arc[:8], name="The Crescent")
    drawing.road(*arc[12:], (200, 0), name="The Crescent")
    nodes = mended(drawing).map.nodes
    new = drawing.plane.metres([(node.lon, node.lat) for id_, node in nodes.items() if id_ < 0])
    assert 1 <= len(new) <= 6
    assert np.hypot(*new.T) == pytest.approx(70, abs=2)


@pytest.mark.parametrize("tip", [[(0, 2)], [(0, 6)], [(0, 16)], [(0, -4)], [(0, -1.5), (0, -5)]])
def test_a_side_street_ends_on_the_road_afterwards(tip):
    drawing = mended(side_street(*tip))
    assert junction_of(drawing, 2, 3) == drawing.points(3)[-1] == (0, 0)
    assert set(drawing.map.nodes) == {n for way in drawing.map.ways.values() for n in way.nodes}


@pytest.mark.parametrize("tip", [(0, 2), (0, -3), (0, 20)])
def test_a_node_that_is_already_there_is_used(tip):
    drawing = block()
    drawing.road((-200, 0), (0, 0), (200, 0), name="High Street")
    drawing.road((0, 200), (0, 70), tip, name="Mill Lane")
    assert mended(drawing).map.ways[3].nodes[-1] == drawing.ids[0, 0]
    assert len(drawing.map.ways[2].nodes) == 3
    assert set(drawing.map.nodes) == {n for way in drawing.map.ways.values() for n in way.nodes}


@pytest.mark.parametrize("tip", [(0, 2), (0, -4)])
def test_a_tip_that_says_something_stays_where_it_is(tip):
    drawing = side_street(tip)
    id_ = drawing.node(tip, survey_point="yes")
    before = drawing.map.nodes[id_]
    drawing.commit(examine(drawing.map)[0].proposals[0].edits)
    assert drawing.map.nodes[id_] == before
    assert id_ in drawing.map.ways[3].nodes
    assert junction_of(drawing, 2, 3) == (0, 0)


@pytest.mark.parametrize("west", [1, -1])
@pytest.mark.parametrize("east", [1, -1])
def test_ends_at_one_spot_become_one_node(west, east):
    drawing = block()
    drawing.road(*[(-200, 0), (-90, 0), (0, 0)][::west], name="Walnut Street")
    drawing.road(*[(0.001, 0), (80, 0), (200, 0)][::east], name="Walnut Street")
    count = len(drawing.map.nodes)
    assert junction_of(mended(drawing), 2, 3) == (0, 0)
    assert len(drawing.map.nodes) == count - 1


def test_three_ends_at_one_spot_become_one_junction():
    drawing = block()
    drawing.road((-200, 0), (-90, 0), (0, 0), name="Walnut Street")
    drawing.road((0.001, 0), (80, 0), (200, 0), name="Walnut Street")
    drawing.road((0, 200), (0, 70), (0, 0.4), name="Mill Lane")
    count = len(drawing.map.nodes)
    assert junction_of(mended(drawing), 2, 4) == junction_of(drawing, 3, 4) == (0, 0)
    assert len(drawing.map.nodes) == count - 2


@pytest.mark.parametrize("name", ["name", "ref"])
def test_a_tip_that_doubles_back_is_straightened_and_not_crossed(name):
    drawing = block()
    west = drawing.road((-200, 0), (-90, 0), (-19, 0), (-20, 0.3), name="Walnut Street")
    east = drawing.road((19, -2), (80, -2), (200, 0), **{name: "Walnut Street", "lit": "yes"})
    mended(drawing)
    assert (-19, 0) not in drawing.points(west)
    assert junction_of(drawing, west, east) in [(-20, 0), (19, -2)]


SIGNALS, GATE = {"highway": "traffic_signals"}, {"barrier": "gate"}


@pytest.mark.parametrize(
    ("one", "other", "left"),
    [
        (SIGNALS, SIGNALS, [SIGNALS]),
        (SIGNALS, {}, [SIGNALS]),
        ({}, GATE, [GATE]),
        (GATE, SIGNALS, [GATE, SIGNALS]),
    ],
)
def test_twin_nodes_at_a_crossing_become_one_if_no_tag_is_lost(one, other, left):
    drawing = block()
    drawing.road((-200, 0), (0, 0), (200, 0), name="High Street")
    drawing.road((0, 200), (0.01, 0), (0, -200), name="Mill Lane")
    twins = [drawing.node((0, 0), **one), drawing.node((0.01, 0), **other)]
    drawing.commit(examine(drawing.map)[0].proposals[0].edits)
    assert [drawing.map.nodes[id_].tags for id_ in twins if id_ in drawing.map.nodes] == left
    assert junction_of(drawing, 2, 3) == (0, 0)


def test_a_new_road_joins_the_paths_that_it_meets():
    drawing = gap()
    across = drawing.way((-8, -40), (-8, 40), highway="footway")
    stopping = drawing.way((8, -40), (8, 0.5), highway="footway")
    over = drawing.way((0, -40), (0, 40), highway="footway", bridge="yes")
    map_ = mended(drawing).map

    def joined(way):
        return sum(len(map_.ways_at(node)) > 1 for node in map_.ways[way].nodes)

    assert [joined(way) for way in (across, stopping, over)] == [1, 1, 0]


def test_an_uncertain_bend_has_alternatives_the_likeliest_first():
    drawing = block()
    drawing.road((-200, 0), (-90, 0), (-45, 0), name="Elm Road")
    drawing.road((0, 45), (0, 100), (0, 200), name="Elm Road")
    (finding,) = examine(drawing.map)
    chances = [proposal.confidence for proposal in finding.proposals]
    assert 2 <= len(chances) <= 3
    assert chances == sorted(chances, reverse=True)
    assert chances[0] < finding.confidence
    assert examine(drawing.map, Options(alternatives=False))[0].proposals == finding.proposals[:1]


def test_a_chosen_inpainter_has_the_first_word():
    options = Options(model=str(SHIPPED / "inpainter.safetensors"))
    assert examine(gap().map, options)[0].proposals[0].label == "Join the ends: inpainted"
    assert junction_of(mended(gap(), options), 2, 3) in [(-19, 0), (19, 0)]


def test_inpainted_lines_mostly_follow_the_roads_that_were_cut():
    network = Network(generate_town(2))
    examples = Examples.cut(network, 60, np.random.default_rng(0))
    asked = np.ones(len(examples.holes), bool)
    lines = inpainted_lines(network, examples.holes, asked, load_inpainter())
    assert examples.right(lines).mean() > 0.7


@pytest.mark.parametrize("seed", range(3))
def test_mending_a_town_touches_only_highways_and_can_be_undone(seed):
    broken, faults = break_map(generate_town(seed), np.random.default_rng(seed), per_km=2)
    map_, history = copy.deepcopy(broken), []
    findings = examine(map_, Options(alternatives=False))
    for finding in findings:
        history.append(mend(map_, [finding], 0.5))
    assert sum(map(bool, history)) > 0.75 * len(faults)
    for id_, way in broken.ways.items():
        assert map_.ways[id_].tags == way.tags
        assert "highway" in way.tags or map_.ways[id_] == way
    for changes in reversed(history):
        map_.commit(revert(map_, changes))
    assert map_ == broken
