"""Who gets which finding, and when."""

from django.utils import timezone

from tests.web.conftest import plant
from tests.web.streets import GAP, finding, point, three_findings
from webapp.review.models import Finding


def test_the_surest_comes_first_with_all_that_the_page_draws(mapper):
    offer = mapper.post("next")
    shown = offer["finding"]
    assert offer["counts"] == {"open": 3, "done": 0, "skipped": 0, "waiting": 0, "hard": 0}
    assert (shown["sort"], shown["lock"]["mine"], shown["stale"]) == ("gap", True, False)
    assert shown["proposals"][0]["detail"] == GAP
    assert shown["proposals"][0]["preview"] == {
        "added": [{"points": [point(-20, 0), point(20, 0)], "tags": {"highway": "track"}}],
        "removed": [],
        "nodes": [{"point": point(x, 0), "change": "joined"} for x in (-20, 20)],
        "retagged": [{"old_tags": {}, "tags": {"highway": "track"}}],
    }
    assert {way["id"]: way["nodes"] for way in shown["nearby"]["ways"]} == {
        1: [1, 2, 3],
        2: [4, 5, 6],
        3: [7, 8],
    }


def test_a_way_that_only_gains_a_node_is_not_previewed_as_redrawn(mapper):
    preview = mapper.finding("near_miss")["proposals"][0]["preview"]
    assert [line["points"] for line in preview["added"]] == [[point(300, 8), point(300, 0)]]
    assert preview["removed"] == []
    assert preview["nodes"] == [{"point": point(300, 0), "change": "joined"}]


def test_case_1_a_locked_finding_goes_to_nobody_else(mapper, colleague):
    mine = mapper.next()
    assert colleague.next()["id"] != mine["id"]
    assert colleague.post(f"findings/{mine['id']}/lock", 409)["code"] == "taken"
    assert colleague.decide(mine, expect=409)["code"] == "taken"
    colleague.send("delete", f"findings/{mine['id']}/lock")
    assert colleague.get(f"findings/{mine['id']}")["lock"]["username"] == mapper.user.username
    mapper.send("delete", f"findings/{mine['id']}/lock")
    assert colleague.next()["id"] == mine["id"]


def test_the_next_can_be_fetched_while_one_is_shown(mapper):
    first = mapper.next()
    assert mapper.next(held=[first["id"]])["sort"] == "near_miss"
    assert mapper.next()["id"] == first["id"], "a reloaded page gets its finding back"


def test_case_2_skipping_the_top_three_leads_on_to_the_lower_ones(project, mapper):
    plant(project, three_findings() + [finding("low", 50 * n, 99, 0.5) for n in range(10)])
    seen = []
    while shown := mapper.next():
        seen.append(shown)
        mapper.decide(shown, "skip")
    assert [shown["sort"] for shown in seen] == ["gap", "near_miss", "undershoot", *["low"] * 10]
    assert mapper.post("next")["counts"].items() >= {"open": 13, "skipped": 13}.items()
    for earlier in seen[:2]:
        assert mapper.decide(mapper.next(skipped=True), "skip")["finding"]["id"] == earlier["id"]


def test_one_persons_skip_leaves_it_for_the_others(mapper, colleague):
    mapper.decide(mapper.next(), "skip")
    assert colleague.next()["sort"] == "gap"


def test_case_3_an_expired_lock_is_claimed_again_or_known_to_be_taken(mapper, colleague):
    shown = mapper.next()
    lock = f"findings/{shown['id']}/lock"
    Finding.objects.update(locked_until=timezone.now())
    assert mapper.post(lock)["lock"]["seconds_left"] > 500
    Finding.objects.update(locked_until=timezone.now())
    assert colleague.next()["id"] == shown["id"]
    assert colleague.user.username in mapper.post(lock, 409)["detail"]
    colleague.decide(shown, "reject")
    assert mapper.decide(shown, expect=409)["code"] == "closed"


def test_a_near_finding_goes_before_one_that_is_barely_surer(project, mapper):
    far, near, unsure = (9000, 0, 0.99), (900, 0, 0.97), (0, 0, 0.6)
    plant(project, [finding(str(spot[0]), *spot) for spot in (far, near, unsure)])
    assert mapper.next(near=point(0, 0))["sort"] == "900"


def test_filters_narrow_the_queue_and_its_counts(project, mapper):
    plant(project, [*three_findings(), finding("footway", 0, 150, 0.7, network="paths")])
    box = ",".join(map(str, point(250, -50) + point(350, 50)))
    for query, sort in {
        "network=paths": "footway",
        "sort=undershoot": "undershoot",
        "min_confidence=0.85&max_confidence=0.95": "near_miss",
        f"bbox={box}": "near_miss",
    }.items():
        offer = mapper.post(f"next?{query}")
        assert (offer["finding"]["sort"], offer["counts"]["open"]) == (sort, 1)
    assert mapper.next("model=other") is None
    assert mapper.next("sort=overshoot") is None
    assert "footway, gap" in mapper.post("next?sort=gapp", 400)["detail"]
    assert "min_confidence" in mapper.post("next?min_confidence=nan", 400)["fields"]


def test_the_queues_queries_do_not_grow_with_it(project, mapper, django_assert_max_num_queries):
    for extra in (0, 200):
        plant(project, three_findings() + [finding("low", n, 99, 0.5) for n in range(extra)])
        with django_assert_max_num_queries(26):
            mapper.next(near=point(0, 0))
        with django_assert_max_num_queries(6):
            mapper.get("findings")


def test_clusters_split_as_the_map_zooms_in(mapper):
    mapper.decide(mapper.finding("gap"), "reject")
    (whole,) = mapper.get("clusters", bbox="-200,-90,200,90", zoom=2)
    assert (whole["states"], whole["finding"]) == ({"open": 2, "rejected": 1}, None)
    box = ",".join(map(str, point(-100, -100) + point(400, 100)))
    singles = mapper.get("clusters", bbox=box, zoom=19, state="open")
    assert {cluster["finding"]["sort"] for cluster in singles} == {"near_miss", "undershoot"}
