"""The Routes page, from an empty list to a prediction for a drawn line."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.routes import made


def click(page, name):
    page.get_by_role("button", name=name).click()


def assert_accessible(page):
    found = Axe().run(page).response["violations"]
    assert [fault["id"] for fault in found if fault["impact"] in ("serious", "critical")] == []


def test_tracks_are_rated_split_and_sorted_and_a_line_is_drawn(site, open_page, tmp_path):
    page = open_page(site.add_member(site.admin.create_project("Walkers"), "crowdworker"))
    page.goto("/routes/")
    expect(page.locator("#no-routes")).to_be_visible()
    climbs = {"<b>Flat": 20, "Low": 60, "Steep": 480, "Wall": 520, "Crag": 500, "Meadow": 30}
    files = [made.write_gpx(tmp_path / f"{name}.gpx", climb) for name, climb in climbs.items()]
    page.locator("#add-tracks").set_input_files(files)
    expect(page.locator("#unrated li")).to_have_count(6)

    for name, rating in {"<b>Flat": "2", "Low": "2", "Steep": "4", "Wall": "4"}.items():
        click(page, name)
        page.get_by_role("group", name="Difficulty").get_by_label(rating).check()
        click(page, "All routes")
        expect(page.locator("#rated")).to_contain_text(name)
    page.get_by_label("Sort by").select_option("difficulty")
    expect(page.locator("#unrated li")).to_have_text([re.compile("Crag"), re.compile("Meadow")])

    click(page, "Crag")
    expect(page.get_by_role("img", name="Heights from")).to_be_visible()
    expect(page.locator("#qualities")).to_contain_text("than the routes that you rated")
    expect(page.locator("path.track:not(.chosen)")).to_have_count(len(climbs) - 1)
    click(page, "Split by terrain")
    expect(page.locator("#segments li")).to_have_count(2)
    assert_accessible(page)

    click(page, "Maps")
    page.locator("[name=elevation]").set_input_files(made.write_slope(tmp_path / "slope.tif"))
    page.locator("[name=sheet]").set_input_files(made.write_sheet(tmp_path / "sheet.tif"))
    expect(page.locator("#maps")).to_contain_text("Elevation model")
    click(page, "Legend")
    page.locator("#map").click(position={"x": 500, "y": 200})
    expect(page.locator(".swatch")).to_have_css("background-color", f"rgb{made.BLUE}")
    expect(page.locator(".preview .leaflet-tile-loaded").first).to_be_visible()

    click(page, "Routes")
    click(page, "Draw a line")
    for x in (400, 600):
        page.locator("#map").click(position={"x": x, "y": 200})
    click(page, "Predict my ratings")
    expect(page.locator("#summary")).to_contain_text("m of climb")
    expect(page.locator("#facts")).to_contain_text("Water on the sheet100.0%")
    expect(page.locator("#qualities")).to_contain_text("Predicted")

    click(page, "Your model")
    expect(page.locator("#accuracy")).to_contain_text("of 4")
    expect(page.locator("#trees")).to_contain_text("All rated routes")
