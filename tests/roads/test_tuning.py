"""Retraining the road models on verdicts."""

import msgspec
import numpy as np
import pytest
import torch
from msgspec.structs import replace

from benchmarks.learning.faults import Faults
from ml.errors import InputError
from ml.geo.maps import read_map
from ml.geo.town import generate_town
from ml.graph.elements import Box
from ml.graph.network import Network
from ml.graph.sketch import Sketch
from ml.learning.areas import held_out
from ml.roads.breaking import break_map
from ml.roads.evidence.dismissed import without_dismissed
from ml.roads.examine import Options, examine, mend, propose_in_box, propose_in_boxes
from ml.roads.mend.examples import apart
from ml.roads.parts import bundled, parts_of
from ml.roads.tuning import check_weights
from ml.roads.tuning.curves import corrected_holes
from ml.roads.tuning.judging import judge
from ml.roads.tuning.reviews import District, Review
from ml.roads.tuning.training import retrain
from ml.runtime.batches import in_batches
from ml.runtime.weights import SHIPPED, Weights
from tests.masks.drawn import geotiff, strokes
from tests.roads.lessons import lesson_in

WORLD = Box(-180, -90, 180, 90)


def broken_town():
    return break_map(generate_town(3), np.random.default_rng(0), per_km=3)


def sketch_of(finding):
    return msgspec.convert(finding.proposals[0].detail, Sketch)


def review_of(finding, accepted):
    seen, place = sketch_of(finding), {"lon": finding.lon, "lat": finding.lat}
    return Review(
        district="d", network="roads", seen=seen, target=seen if accepted else None, **place
    )


def split(reviews):
    held = held_out([(review.lon, review.lat) for review in reviews])
    return ([r for r, h in zip(reviews, held, strict=True) if h == wanted] for wanted in (0, 1))


def errors(reviews, folder, model="default"):
    return sum(not each.right for each in judge(reviews, folder, model))


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """To these reviewers an undershoot is no fault. Training is stopped once."""
    folder, map_ = tmp_path_factory.mktemp("lesson"), broken_town()[0]
    District(map_, WORLD).save(folder / "d")
    findings = [f for f in examine(map_) if f.proposals and f.confidence > 0.5]
    training, held = split([review_of(f, f.kind != "undershoot") for f in findings])
    steps, curves = [], set()

    def stop(step, done):
        if step.startswith("curves"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), pytest.MonkeyPatch.context() as patch:
        patch.setattr("ml.roads.tuning.finder._MOST_ROUNDS", 4)  # so that no clock decides
        patch.setattr("ml.roads.tuning.training._BREAKING_SHARE", 1e6)
        retrain(lesson_in(folder, progress=stop, curve=lambda name, *_: curves.add(name)), training)
    retrain(lesson := lesson_in(folder, progress=lambda step, _: steps.append(step)), training)
    return lesson, held, steps, curves


def test_what_reviewers_reject_is_doubted_in_areas_that_they_never_saw(taught):
    lesson, held, *_ = taught

    def doubted(model, rejected):
        own = [review for review in held if (review.target is None) == rejected]
        judged = judge(own, lesson.folder, model)
        return np.mean([each.answer == "No fault" for each in judged])

    assert doubted("default", rejected=True) == 0
    assert doubted(lesson.output, rejected=True) > 0.5
    assert doubted(lesson.output, rejected=False) < 0.15


def test_a_stopped_retraining_keeps_its_finder_and_leaves_no_scraps(taught):
    lesson, _, steps, curves = taught
    assert all(step.startswith("curves") for step in steps)
    assert {"Loss on faults of roads", "Loss on links of roads"} <= curves
    assert sorted(path.name for path in lesson.folder.iterdir()) == ["d", lesson.output.name]
    assert set(parts_of(Weights.load(lesson.output))) == {"finder", "curves"}
    check_weights(lesson.output)


def test_a_district_has_the_mended_faults_back():
    map_ = broken_town()[0]
    changes = mend(map_, examine(map_), 0.5)
    assert len(changes) > 100
    assert District.before(map_, WORLD, changes).map == broken_town()[0]


def test_the_course_that_a_mapper_draws_is_the_target():
    map_, made = broken_town()
    truth, network = Faults(generate_town(3), map_, [fault.lost for fault in made]), Network(map_)
    for kind in ("gap", "lost_junction", "undershoot"):
        index, fault = next((i, f) for i, f in enumerate(made) if f.kind == kind)
        place = {"district": "d", "network": "roads", "lon": fault.lon, "lat": fault.lat}
        review = Review(seen=None, target=truth.drawing(index), **place)
        (example,) = corrected_holes(network, [review])
        ends = example.holes.ends[0]
        assert ends == len(fault.ends)
        assert example.truth[0, :ends, 0] == pytest.approx(example.holes.tips[0, :ends], abs=0.05)
        centre = network.plane.metres([(fault.lon, fault.lat)])
        assert all(apart(centre, line) < 0.5 for line in example.truth[0, :ends])


def test_a_traced_mask_learns_from_rejections_too(tmp_path):
    def metres(finding):
        return float(finding.reason.split()[3])

    lines = [[(x, 0), (x, 2000)] for x in range(100, 2000, 300)]
    for y in range(100, 2000, 200):
        lines += [[(x + 170 - y % 3 * 8, y), (x + 430, y)] for x in range(-200, 2000, 300)]
    map_ = read_map(geotiff(tmp_path / "mask.tif", strokes(lines, size=2000)))
    District(map_, WORLD).save(tmp_path / "d")
    training, held = split([review_of(f, metres(f) < 30) for f in examine(map_)])
    retrain(lesson := lesson_in(tmp_path), training)
    assert errors(held, tmp_path) > 5
    assert errors(held, tmp_path, lesson.output) == 0


def test_weights_that_do_not_fit_their_card_are_refused(tmp_path):
    finder, curves = Weights.shipped("finder"), Weights.shipped("curves")
    clipped = Weights(curves.card, curves.tensors | {"first.weight": np.ones((2, 2))})
    unnumbered = Weights(curves.card, curves.tensors | {"trust": np.full((2, 7), np.nan)})
    for weights, cause in [
        (Weights(finder.card, {"x": np.ones(1)}), "does not fit"),
        (Weights(replace(finder.card, model="roads"), finder.tensors), "does not fit"),
        (bundled(curves.card, {"curves": clipped}), "does not fit"),
        (unnumbered, "not numbers"),
        (Weights.shipped("controls"), "not an inpainter"),
    ]:
        weights.save(path := tmp_path / f"{id(weights)}.safetensors")
        with pytest.raises(InputError, match=cause):
            check_weights(path)
    for name in ("extracted", "inpainter"):
        check_weights(SHIPPED / f"{name}.safetensors")


def test_many_boxes_get_what_each_would_alone():
    map_, made = broken_town()
    boxes = [Box(f.lon - 4e-4, f.lat - 4e-4, f.lon + 4e-4, f.lat + 4e-4) for f in made[:3]]
    found = propose_in_boxes(map_, [*boxes, Box(0, 0, 0.001, 0.001)], Options())
    assert all(found[:3]) and found == [*(propose_in_box(map_, box) for box in boxes), None]


def test_a_rejected_road_is_not_offered_again_under_another_name():
    first, second = [f for f in examine(broken_town()[0]) if "m apart" in f.reason][:2]
    roads = [replace(finding, kind="missing_road") for finding in (first, second)]
    assert without_dismissed(roads, [sketch_of(first)]) == roads[1:]


def test_a_batch_that_does_not_fit_is_halved():
    def work(batch, room=3):
        if len(batch) > room:
            raise torch.OutOfMemoryError
        return list(batch)

    assert list(in_batches(work, range(5), 8)) == [[0, 1], [2, 3], [4]]
    with pytest.raises(torch.OutOfMemoryError):
        list(in_batches(lambda batch: work(batch, 0), range(5), 8))
