"""The kind in docs/kinds.md, taken from that page, from its first run to an osmChange."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from benchmarks.installation import Installation
from ml.geo.osm import write_osm
from tests.browser.reviewer import Reviewer, assert_accessible, download
from tests.web.streets import streets

GUIDE = (Path(__file__).parents[2] / "docs" / "kinds.md").read_text("utf-8")
SPEEDS = {1: "50 km/h", 2: "30mph", 3: "20 mph"}
SCRIPTED = """
from mapmend_speeds.kind import SpeedLimits
class Scripted(SpeedLimits):
    label = "With a script"
    {}
class Broken(SpeedLimits):
    script = "broken.js"
"""


@pytest.fixture
def site(browser, database_url, tmp_path):
    """With the guide's package as it stands, a kind with its script, and one with a broken one."""
    files = dict(re.findall(r"^`(mapmend_\S+)`[^\n]*\n\n```\w+\n(.*?)```", GUIDE, re.M | re.S))
    files["scripted/__init__.py"] = (
        'KINDS = {"scripted": "scripted.kind.Scripted", "broken": "scripted.kind.Broken"}'
    )
    files["scripted/static/broken.js"] = "export const evidence = () => misspelt;"
    files["scripted/kind.py"] = SCRIPTED.format(re.search("`(script = .*?)`", GUIDE)[1])
    for name, code in files.items():
        (path := tmp_path / "packages" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(code, "utf-8")
    setting, package = re.search(r"^(\w+)=(\S+) mapmend serve$", GUIDE, re.M).groups()
    variables = {setting: f"{package},scripted", "PYTHONPATH": str(tmp_path / "packages")}
    with Installation.serve(tmp_path / "data", database_url, **variables) as site:
        yield site


def test_the_guides_kind_is_found_reviewed_undone_and_exported(site, open_page, tmp_path):
    town = streets()
    for id_, speed in SPEEDS.items():
        way = town.ways[id_]
        town.ways[id_] = replace(way, tags=way.tags | {"maxspeed": speed})
    write_osm(town.elements(), tmp_path / "map.osm", town.bounds)
    project, page = site.admin.create_project("Speeds", tmp_path / "map.osm"), open_page(site.admin)
    reviewer = Reviewer(page, site.admin, project)
    first, second = (each["id"] for each in reviewer.findings() if each["kind"] == "speeds")

    reviewer.start("?kind=scripted")
    expect(reviewer.panel).to_contain_text("A bare number means km/h.")
    expect(page.locator("[name=kind] option[value=speeds]")).to_have_text("Speed limits")

    page.expected.append("misspelt is not defined")
    reviewer.start("?kind=broken")
    expect(reviewer.panel.locator("ins")).to_contain_text("+ maxspeed=")

    reviewer.start(f"{first}/?kind=speeds")
    expect(reviewer.panel.locator("ins, del")).to_have_text(["+ maxspeed=50", "− maxspeed=50 km/h"])
    expect(reviewer.panel).not_to_contain_text("A bare number")
    assert_accessible(page)
    reviewer.decide("a")
    reviewer.wait_for(second)
    reviewer.decisions(1)
    assert reviewer.mended(tmp_path).ways[1].tags["maxspeed"] == "50"
    reviewer.press("Control+z")
    reviewer.wait_for(first)
    assert reviewer.mended(tmp_path).ways[1].tags["maxspeed"] == "50 km/h"

    reviewer.start(f"{second}/?kind=speeds").press("e")
    page.get_by_label("Value of maxspeed").fill("25 mph")
    expect(page.locator("#actions")).to_contain_text("+ maxspeed=25 mph")
    reviewer.decide(button="Accept edit")
    assert reviewer.decisions(2)[1]["edited"]

    page.get_by_role("link", name="Export", exact=True).click()
    change = ElementTree.parse(download(page, "Export as osmChange", tmp_path / "edits.osc"))
    (way,) = change.findall("*/*")
    assert (way.get("id"), way.find("tag[@k='maxspeed']").get("v")) == ("2", "25 mph")
