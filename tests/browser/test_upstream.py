"""From an empty project to a refreshed map, with no file."""

from playwright.sync_api import expect

from benchmarks.installation import Installation
from ml.graph.edits import DeleteWay
from tests.browser.reviewer import centre, drag
from tests.web.overpass import overpass_server
from tests.web.streets import point, streets
from tests.web.world import World


def test_a_drawn_box_is_downloaded_and_refreshed(open_page, tmp_path, database_url):
    with (
        overpass_server(streets()) as server,
        Installation.serve(tmp_path, database_url, MAPMEND_OVERPASS_URL=server.url) as site,
    ):
        page = open_page(site.admin)
        page.goto(f"/projects/{site.admin.create_project('Boxed')}/data/")
        page.get_by_role("button", name="Choose an area").click()
        edges = [*point(-300, -200), *point(300, 200)]
        for name, degrees in zip(("West", "South", "East", "North"), edges, strict=True):
            page.get_by_label(name).fill(str(degrees))
        page.get_by_role("button", name="Draw a box").click()
        expect(page.locator("#area-size")).to_contain_text("0.239 km²")
        page.locator("#map").scroll_into_view_if_needed()
        x, y = centre(page.locator("#map"))
        drag(page, (x - 330, y - 170), (x + 330, y + 170))
        expect(page.locator("#area-size")).not_to_contain_text("0.239 km²")
        page.get_by_role("button", name="Download", exact=True).click()
        expect(page.locator("#uploads")).to_contain_text("4 ways")

        World(server.map, tmp_path).edit(DeleteWay(2), DeleteWay(3))
        page.get_by_role("button", name="Refresh from OpenStreetMap").click()
        expect(page.locator("#unread")).to_contain_text("lacks 2 of the map's 4 ways")
        page.get_by_role("button", name="Use it, and delete what it lacks").click()
        expect(page.locator("#uploads")).to_contain_text("2 deleted")
        expect(page.locator("#uploads")).to_contain_text("2 ways")
        page.expected.append("WebSocket")
    expect(page.locator("#offline")).to_be_visible()
