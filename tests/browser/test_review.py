"""The queue, its keys, and what goes wrong between a key press and the server."""

import re
import uuid

from playwright.sync_api import expect

from tests.browser.ladder import NAMES
from tests.browser.reviewer import Reviewer, eventually

DECISIONS = re.compile(r"/decisions$")


def expire_locks(site, project):
    site.shell(
        f"Finding.objects.filter(project={project}).update(locked_until='2020-01-01 00:00Z')"
    )


def test_case_4_modifiers_and_typing_decide_nothing(reviewer):
    first = reviewer.shown
    reviewer.press("Control+a", "Alt+d", "Meta+x", "Shift+W", "?", "a", "Escape")
    reviewer.page.get_by_label("Comment", exact=True).press_sequentially("ad w x")
    assert reviewer.shown == first
    reviewer.press("Escape")
    reviewer.decide("d")
    (decision,) = reviewer.decisions(1)
    assert (decision["verdict"], decision["comment"]) == ("reject", "ad w x")


def test_a_held_key_decides_once(reviewer):
    for _ in range(4):
        reviewer.page.keyboard.down("d")
        reviewer.page.wait_for_timeout(100)
    reviewer.page.keyboard.up("d")
    assert len(reviewer.decisions(1)) == 1


def test_a_double_click_decides_once(reviewer):
    reviewer.page.wait_for_load_state("networkidle")
    reviewer.button("Reject").dblclick()
    reviewer.decide("x")
    assert [d["verdict"] for d in reviewer.decisions(2)] == ["reject", "fixed"]


def test_space_hides_the_proposal_and_presses_no_button(reviewer):
    reviewer.decide(button="Reject")
    second, proposal = reviewer.shown, reviewer.page.locator("path.node").first
    reviewer.page.keyboard.down("Space")
    expect(proposal).to_be_hidden()
    reviewer.page.keyboard.up("Space")
    expect(proposal).to_be_visible()
    assert reviewer.shown == second


def test_a_number_chooses_the_alternative_that_is_accepted(open_page, site, town_file):
    project = site.admin.create_project("Town", town_file)
    reviewer = Reviewer(open_page(site.admin), site.admin, project)
    findings = (reviewer.finding(each["id"]) for each in reviewer.findings())
    finding = next(each for each in findings if len(each["proposals"]) > 1)
    reviewer.start(f"{finding['id']}/").press("2")
    expect(reviewer.panel.locator("[aria-pressed=true]")).to_contain_text("2")
    with reviewer.page.expect_response(DECISIONS) as saved:
        reviewer.press("a")
    assert saved.value.status == 201
    assert saved.value.request.post_data_json["proposal"] == finding["proposals"][1]["id"]


def test_skipped_findings_come_back_only_when_asked_for(reviewer):
    skipped = reviewer.decide("w")
    for _ in NAMES[1:]:
        reviewer.decide("a")
    reviewer.button("Look at them again").click()
    reviewer.wait_for(skipped)
    reviewer.decide("x")
    expect(reviewer.panel).to_contain_text("All done")
    expect(reviewer.page.locator("#counts")).to_have_text(f"{len(NAMES)} done · 0 left")
    reviewer.press("Control+z")
    reviewer.wait_for(skipped)


def test_the_address_holds_the_finding_and_the_filters(reviewer):
    page, first = reviewer.page, reviewer.shown
    page.wait_for_url(f"**/review/{first}/")
    page.reload()
    reviewer.wait_for(first)
    page.locator("summary", has_text="Filter").click()
    page.get_by_label("Network").select_option("paths")
    expect(reviewer.panel).to_contain_text("Nothing left under these filters")
    page.wait_for_url("**/review/?network=paths")
    reviewer.panel.get_by_role("link", name="Clear filters").click()
    expect(reviewer.button("Accept")).to_be_visible()


def test_a_second_tab_hears_what_the_first_has_decided(reviewer, site, open_page):
    tab = Reviewer(open_page(site.admin), site.admin, reviewer.project)
    tab.page.expected.append("409")
    tab.start(f"{reviewer.shown}/")
    expect(tab.page.locator("#counts")).to_contain_text("0 done")
    reviewer.decide("d")
    expect(tab.panel).to_contain_text("Rejected. It needs no more review.")


def test_a_save_whose_answer_is_lost_is_kept_and_applied_once(reviewer):
    page, sent = reviewer.page, []
    page.expected.append("ERR_FAILED")

    def lose_answer(route):
        sent.append(route.fetch().status)
        route.abort()

    page.route(DECISIONS, lose_answer)
    first = reviewer.decide("a")
    expect(page.locator("#unsaved")).to_contain_text("1 decision not saved")
    second = reviewer.decide("d")
    page.reload()
    expect(page.locator("#unsaved")).to_contain_text("2 decisions not saved")
    page.unroute_all(behavior="wait")
    reviewer.button("Try again").click()
    expect(page.locator("#unsaved")).to_be_hidden()
    assert sent[:2] == [201, 200]
    assert [d["finding"]["id"] for d in reviewer.decisions(2)] == [first, second]


def test_case_3_an_expired_lock_is_claimed_again_or_shown_as_taken(site, project, open_page):
    page, other = open_page(site.admin), site.add_member(project, "mapper")
    page.expected.append("409")
    page.clock.install()
    reviewer = Reviewer(page, site.admin, project).start()
    first = reviewer.shown

    expire_locks(site, project)
    page.clock.fast_forward("11:00")
    reviewer.button("claim again").click()
    expect(page.locator("#lock")).to_have_text("Yours for 10 min")

    expire_locks(site, project)
    assert other.post(f"{reviewer.api}/findings/{first}/lock").ok
    page.clock.fast_forward("11:00")
    reviewer.button("claim again").click()
    expect(reviewer.panel).to_contain_text(f"{other.username} is reviewing")
    reviewer.press("a")
    reviewer.decide("w")
    assert reviewer.decisions() == []

    second = reviewer.shown
    eventually(page, lambda: reviewer.finding(second)["lock"])
    expire_locks(site, project)
    assert other.post(f"{reviewer.api}/findings/{second}/lock").ok
    reviewer.decide("a")
    expect(page.get_by_role("alert")).to_contain_text(f"not saved. {other.username} is reviewing")


def test_a_stale_proposal_comes_back_made_again(reviewer):
    reviewer.page.expected.append("409")
    first = reviewer.finding(reviewer.shown)
    end = first["proposals"][0]["detail"]["strokes"][0]["vertices"][0]
    moved = {"strokes": [{"vertices": [end | {"lat": end["lat"] + 0.00001}]}]}

    def unlocked():
        return [f["id"] for f in reviewer.findings() if not reviewer.finding(f["id"])["lock"]]

    eventually(reviewer.page, lambda: len(unlocked()) == len(NAMES) - 3)  # one shown, two ahead
    another = unlocked()[0]
    body = {"request_id": str(uuid.uuid4()), "verdict": "accept", "correction": moved}
    assert reviewer.person.post(f"{reviewer.api}/findings/{another}/decisions", body).ok

    reviewer.decide("a")
    expect(reviewer.page.get_by_role("alert")).to_contain_text("comes up again next")
    reviewer.decide("d")
    reviewer.wait_for(first["id"])
    expect(reviewer.panel).to_contain_text("Please look again")
    reviewer.decide("a")
    assert reviewer.decisions(3)[-1]["finding"]["state"] == "accepted"
