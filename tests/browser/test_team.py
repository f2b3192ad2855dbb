"""Several people in one project, from an invitation to an export."""

import re

from playwright.sync_api import expect

from benchmarks.installation import Client
from ml.graph.edits import DeleteNode, DeleteWay
from tests.browser.ladder import NAMES, ladder
from tests.browser.reviewer import Reviewer, assert_accessible, choose_file, download, expect_post
from tests.web.world import World

PASSWORD = "a long enough phrase"


def click(page, name):
    page.get_by_role("button", name=name).click()


def invited(admins_page, open_page, site, project):
    """A mapper who joins by a link from the Settings page, and lands on the review page."""
    click(admins_page, "Create link")
    expect(admins_page.locator("#invitation")).to_contain_text("only on this computer")
    page = open_page(Client(site.url, ""))
    page.goto(admins_page.locator("#invitation input").input_value())
    assert_accessible(page)
    page.get_by_label("Username").fill(f"invited-{project}")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("confirmation").fill(PASSWORD)
    click(page, "Join")
    expect(page.get_by_role("button", name="Accept")).to_be_visible()
    return Reviewer(page, site.admin, project)


def give_opinion(reviewer, key):
    with expect_post(reviewer.page, "/decisions") as saved:
        reviewer.press(key)
    assert saved.value.json()["provisional"]
    return saved.value.json()["finding"]


def street_deleted(title, folder):
    """An osmChange in which somebody has deleted the street, but for its junctions."""
    world = World(streets := ladder(), folder)
    ways = {id_: way for id_, way in streets.ways.items() if way.tags["name"] in title}
    nodes = [node for way in ways.values() for node in way.nodes[1:]]
    world.edit(*map(DeleteWay, ways), *map(DeleteNode, nodes))
    return world.diff(".osc")


def test_two_reviewers_a_second_review_a_clash_and_an_export(site, project, open_page, tmp_path):
    boss = open_page(site.admin)
    boss.goto(f"/projects/{project}/settings/")
    boss.locator("#second:not([inert]) input").fill("100")
    click(boss, "Set share")
    expect(boss.locator("#toasts")).to_contain_text("get a second review")
    mapper = site.add_member(project, "mapper")
    first = Reviewer(open_page(mapper), site.admin, project).start()
    second = invited(boss, open_page, site, project)
    assert first.shown != second.shown
    first.page.locator("#team summary").click()
    expect(first.page.locator("#team-people")).to_contain_text(f"invited-{project}")

    first.page.get_by_label("Comment", exact=True).fill("Plainly a gap")
    first.press("Escape")
    agreed = give_opinion(first, "a")
    second.start(f"{agreed['id']}/").wait_for(agreed["id"])
    expect(second.panel).to_contain_text("Second review")
    expect(second.panel).not_to_contain_text("Plainly")
    second.decide("a")
    expect(first.page.locator("#counts")).to_have_text(f"1 done · {len(NAMES) - 1} left")
    expect(first.page.locator("#team-decisions")).to_contain_text(f"invited-{project}Accepted")

    disputed = give_opinion(first, "d")
    second.start(f"{disputed['id']}/").wait_for(disputed["id"])
    give_opinion(second, "a")
    third = Reviewer(boss, site.admin, project).start("?needs=third")
    expect(third.panel.locator(".thread .badge")).to_have_text(
        ["Opinion: Rejected", "Opinion: Accepted"]
    )
    assert_accessible(boss)
    third.decide("a")
    expect(second.page.locator("#counts")).to_contain_text("2 done")

    boss.get_by_role("link", name="Data").click()
    choose_file(boss, street_deleted(agreed["title"], tmp_path))
    with expect_post(boss, "/uploads"):
        click(boss, "Import")
    expect(first.page.locator("#clash-badge")).to_have_text("1 clash")
    site.admin.wait(project)
    first.page.get_by_role("link", name="History").click()
    expect(first.page.locator("#decisions")).to_contain_text("Clashes with the newer map")
    first.page.get_by_role("link", name="1 clash").click()
    expect(first.page.locator("#clash h1")).to_have_text(agreed["title"])
    click(first.page, "Take theirs")
    expect(first.page.locator("#no-clashes")).to_be_visible()
    expect(first.page.locator("#clash-badge")).to_be_hidden()

    boss.get_by_role("link", name="Export", exact=True).click()
    edits = download(boss, "Export as osmChange", tmp_path / "edits.osc").read_text()
    named = [name for name in NAMES if name.split()[0] in edits]
    assert named == [name for name in NAMES if name in disputed["title"]]


def test_an_area_a_comment_a_hard_finding_and_a_batch_undone(site, project, open_page):
    page = open_page(site.admin)
    page.goto(f"/projects/{project}/map/")
    expect(page.locator("#states")).to_contain_text("Open")
    click(page, "Take this area")
    page.wait_for_url(re.compile(r"/review/\d+/\?bbox="))
    expect(page.locator(".leaflet-tooltip")).to_have_text("Your area")
    reviewer = Reviewer(page, site.admin, project)
    reviewer.press("c", *"gate", "Enter")
    expect(reviewer.panel.locator(".thread")).to_contain_text("gate")
    hard = reviewer.decide("h")
    for key in "adxa":
        reviewer.decide(key)
    page.get_by_role("link", name="Look at the hard ones").click()
    reviewer.wait_for(hard)
    expect(reviewer.panel.locator(".thread")).to_contain_text("Too hard")

    page.get_by_role("link", name="History").click()
    page.locator("#decisions .title").first.click()
    expect(page.locator("path.added")).to_have_count(1)
    expect(page.locator("#chosen")).to_contain_text("admin")
    assert_accessible(page)
    page.get_by_label("Author").select_option("admin")
    click(page, "Undo all")
    expect(page.locator("#batch")).to_contain_text("5 decisions undone")
    expect(page.locator("#counts")).to_contain_text("0 done")
