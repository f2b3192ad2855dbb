"""The pages round the review."""

import json
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.installation import Client
from tests.browser.ladder import NAMES, PLANE, ladder
from tests.browser.reviewer import Reviewer, assert_accessible, centre, choose_file, drag


@pytest.fixture
def page(open_page, site):
    return open_page(site.admin)


@pytest.fixture
def data_page(page, site):
    """The first page of a project that has no map."""
    page.goto(f"/projects/{site.admin.create_project('Empty')}/")
    return page


def click(page, name):
    page.get_by_role("button", name=name).click()


def send(page, path):
    choose_file(page, path)
    click(page, "Import")


def test_a_wrong_file_is_explained_and_a_dropped_one_imports(data_page, ladder_file, tmp_path):
    page, cut = data_page, tmp_path / "cut.osm"
    cut.write_bytes(ladder_file.read_bytes()[:900])
    for name, advice in {"fleet.csv": "map first", "shop.HEIC": "Photos page"}.items():
        choose_file(page, {"name": name, "mimeType": "", "buffer": b"1"})
        expect(page.get_by_role("alert")).to_contain_text(advice)
        expect(page.get_by_role("button", name="Import")).to_be_hidden()
    send(page, cut)
    expect(page.locator("#unread .problem")).to_contain_text("cut.osm")
    dropped = page.evaluate_handle(
        "osm => { const d = new DataTransfer(); d.items.add(new File([osm], 'a.osm')); return d }",
        ladder_file.read_text(),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    click(page, "Import")
    expect(page.locator("#jobs")).to_contain_text(f"{len(NAMES)} findings, {len(NAMES)} of them")
    expect(page.locator("#uploads > li")).to_have_text([re.compile("a.osm")])
    expect(page.locator("#unread")).not_to_contain_text("ways")
    click(page, "Look for faults again")
    expect(page.locator("#jobs")).to_contain_text(f"{len(NAMES)} findings, 0 of them new")


def test_an_import_is_cancelled_and_a_waiting_page_opens_with_the_next(
    data_page, site, ladder_file, tmp_path
):
    page, slow = data_page, tmp_path / "slow.osm"
    nodes = (f'<node id="{n}" lat="50.{n:07}" lon="10"/>' for n in range(1000, 600_000))
    slow.write_text(ladder_file.read_text().replace("</osm>", "".join(nodes) + "</osm>"))
    send(page, slow)
    expect(page.locator("#jobs")).to_contain_text("Running")
    page.locator("#jobs").get_by_role("button", name="Cancel").click()
    expect(page.locator("#jobs")).to_contain_text("Cancelled")
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.get_by_role("link", name="Import a map")).to_be_visible()
    site.admin.upload(int(page.locator("body").get_attribute("data-project")), ladder_file)
    expect(page.get_by_role("button", name="Accept")).to_be_visible()


def test_a_mask_is_given_the_pixel_size_that_was_forgotten(data_page, tmp_path):
    page, mask = data_page, np.zeros((400, 600), np.uint8)
    mask[40:48, 40:560] = mask[352:360, 40:560] = mask[40:360, 40:48] = mask[40:360, 552:560] = 255
    mask[40:48, 280:320] = 0
    Image.fromarray(mask).save(tmp_path / "roads.png")
    choose_file(page, tmp_path / "roads.png")
    expect(page.get_by_label("Class field")).to_be_hidden()
    expect(page.get_by_label("Pixel size")).to_be_visible()
    click(page, "Import")
    page.locator("#unread").get_by_label("Pixel size").fill("0.5")
    click(page, "Read again")
    page.get_by_role("link", name="Review findings").click()
    with page.expect_response(re.compile("/decisions$")):
        click(page, "Accept")
    page.get_by_role("link", name="Export", exact=True).click()
    expect(page.locator("#export-edits")).to_contain_text("OpenStreetMap")
    with page.expect_download() as download:
        click(page, re.compile("mask", re.IGNORECASE))
    assert np.asarray(Image.open(download.value.path()))[44, 280:320].all()


def test_a_line_layer_takes_the_names_of_its_fields(data_page, tmp_path):
    page, streets = data_page, ladder()
    features = [
        {
            "type": "Feature",
            "properties": {"SORT": "tertiary", "DIR": "sideways"},
            "geometry": {
                "type": "LineString",
                "coordinates": [(streets.nodes[n].lon, streets.nodes[n].lat) for n in way.nodes],
            },
        }
        for way in streets.ways.values()
    ]
    path = tmp_path / "roads.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    choose_file(page, path)
    expect(page.get_by_label("Pixel size")).to_be_hidden()
    page.get_by_label("Class field").fill("SORT")
    page.get_by_label("One-way field").fill("DIR")
    click(page, "Import")
    expect(page.locator("#uploads ul")).to_contain_text("sideways")
    page.get_by_role("link", name="Review findings").click()
    expect(page.locator("#finding h1")).to_contain_text("tertiary")


def test_a_box_gives_a_proposal(page, site, project):
    site.shell(f"Finding.objects.filter(project={project}).delete()")
    page.goto(f"/projects/{project}/map/#18/{PLANE.lat}/{PLANE.lon}")
    expect(page.locator("#none")).to_be_visible()
    x, y = centre(page.locator("#map"))
    page.keyboard.press("b")
    drag(page, (x - 60, y + 100), (x + 60, y + 200))
    expect(page.locator("#box-status")).to_contain_text("No mend was found")
    click(page, "Mark a missed fault")
    drag(page, (x - 60, y - 40), (x + 60, y + 40))
    page.wait_for_url(re.compile(r"/review/\d+/"))
    click(page, "Accept")
    assert Reviewer(page, site.admin, project).decisions(1)[0]["finding"]["state"] == "accepted"


def test_the_map_and_the_history_show_a_decision_and_undo_it(reviewer):
    page, rejected = reviewer.page, reviewer.decide("d")
    reviewer.decisions(1)
    page.get_by_role("link", name="Map", exact=True).click()
    expect(page.locator("#states li")).to_have_text([f"!Open{len(NAMES) - 1}", "✕Rejected1"])
    page.goto("about:blank")  # from afar, its pin may be clustered with a neighbour's
    page.goto(
        "/projects/{}/map/#18/{lat}/{lon}".format(reviewer.project, **reviewer.finding(rejected))
    )
    reviewer.button("Rejected").press("Enter")
    reviewer.wait_for(rejected)
    page.expected.append("409")
    expect(reviewer.panel).to_contain_text("needs no more review")
    page.get_by_role("link", name="History").click()
    click(page, "Undo")
    expect(page.locator("#decisions")).to_contain_text("Rejected, undone")
    finding = reviewer.finding(rejected)
    assert (finding["state"], finding["lock"]) == ("open", None)


def test_roads_are_fetched_for_a_view_that_moved_while_others_were_on_their_way(data_page):
    expect(data_page.locator("#upload:not([inert])")).to_be_visible()
    data_page.evaluate(
        """async () => {
            const { Roads } = await import("/static/mapmend/map/roads.js");
            const map = L.map(document.querySelector("h1")).setView([50, 10], 18);
            const send = fetch;
            document.title = "";
            window.fetch = async (path, options) => {
                if (!path.includes("/map?")) return send(path, options);
                const bbox = JSON.parse(`[${new URL(path, location).searchParams.get("bbox")}]`);
                document.title += ` ${Math.round(bbox[1])}`;
                if (bbox[1] < 50.5) map.setView([51, 10], 18, { animate: false });
                return { ok: true, json: async () => ({ bbox, ways: [], complete: true }) };
            };
            new Roads(map);
        }"""
    )
    expect(data_page).to_have_title(re.compile("^50 ?51"))


def test_case_24_tile_requests_carry_a_referer(reviewer, site):
    with reviewer.page.expect_request(re.compile("tile.openstreetmap.org")) as tile:
        reviewer.page.get_by_label("Background").select_option("OpenStreetMap")
    assert tile.value.headers["referer"] == f"{site.url}/"
    reviewer.page.get_by_label("Background").blur()
    reviewer.decide("a")
    assert reviewer.decisions(1)[0]["background"] == "OpenStreetMap"


def test_an_admin_adds_a_member_and_a_background(page, open_page, site, project):
    name, password, credit = f"mapper{project}", "a long enough phrase", "<b>Survey</b> & Co"
    page.goto(f"/projects/{project}/settings/")
    expect(page.locator("form[inert]")).to_have_count(0)
    for label, text in {
        "Username": name,
        "Password": password,
        "Background name": "Aerial",
        "Address": "https://tiles.example.org/{z}/{x}/{y}.png",
        "Credit": credit,
    }.items():
        page.get_by_label(label).fill(text)
    click(page, "Add member")
    click(page, "Add background")
    page.get_by_label("footways").check()
    click(page, "Save")
    expect(page.get_by_label(f"Role of {name}")).to_have_value("mapper")
    expect(page.locator("#toasts")).to_contain_text("Looking for faults again")
    assert site.admin.get(f"/api/projects/{project}").json()["settings"]["roads"]["paths"]

    theirs = open_page(Client(site.url, name))
    theirs.goto(f"/projects/{project}/review/")
    theirs.get_by_label("Username").fill(name)
    theirs.get_by_label("Password").fill(password)
    click(theirs, "Sign in")
    expect(theirs.get_by_role("navigation").get_by_role("link")).to_have_count(5)
    theirs.get_by_label("Background").select_option("Aerial")
    expect(theirs.locator(".leaflet-control-attribution")).to_contain_text(credit)


def test_a_token_works_until_it_is_removed(page, site):
    page.goto("/account/")
    expect(page.locator("#tokens")).to_contain_text("script")
    page.get_by_label("Token name").fill("Nightly")
    click(page, "Create token")
    expect(page.locator("#secret")).to_be_visible()
    script = Client(site.url, "")
    script.script.headers["Authorization"] = f"Bearer {page.locator('#secret input').input_value()}"
    assert script.get("/api/me").ok
    row = page.get_by_role("row", name="Nightly")
    click(row, "Remove")
    expect(row).to_have_count(0)
    assert script.get("/api/me").status_code == 401


def test_every_page_fits_a_phone_and_passes_axe(open_page, site, project):
    page = open_page(site.admin, viewport={"width": 360, "height": 740})
    tabs = ("review", "map", "history", "data", "settings")
    for path in ("/", "/account/", *(f"/projects/{project}/{tab}/" for tab in tabs)):
        page.goto(path, wait_until="networkidle")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        assert page.locator(".bar nav").evaluate("nav => nav.scrollWidth") == 360, path
        assert_accessible(page)
