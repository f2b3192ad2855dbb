"""The Export page. JOSM is played by the browser's own interception."""

import uuid
from urllib.parse import unquote

import requests
from playwright.sync_api import expect

from tests.browser.reviewer import download

JOSM = "http://127.0.0.1:8111/**"


def answering(status):
    """As JOSM does, also when it refuses."""
    return lambda route: route.fulfill(status=status, headers={"Access-Control-Allow-Origin": "*"})


def test_each_way_in_which_josm_fails_has_its_advice(reviewer):
    page = reviewer.page
    page.expected += ["Failed to load resource"]

    def advice(answer):
        page.route(JOSM, answer)
        page.get_by_role("button", name="JOSM").click()
        return expect(page.locator("#toasts"))

    advice(answering(403)).to_contain_text("JOSM did not allow it")
    advice(lambda route: route.abort()).to_contain_text("JOSM does not answer")
    page.evaluate("() => { navigator.permissions.query = async () => ({ state: 'denied' }) }")
    advice(lambda route: route.abort()).to_contain_text("The browser keeps this site from JOSM")


def test_an_edit_is_held_back_marked_sent_to_josm_and_withdrawn(site, project, open_page, tmp_path):
    admin, api = site.admin, f"/api/projects/{project}"
    finding = admin.post(f"{api}/next", {}).json()["finding"]
    said = {"request_id": str(uuid.uuid4()), "verdict": "accept", "background": "<b>Aerial"}
    said["proposal"] = finding["proposals"][0]["id"]
    admin.post(f"{api}/findings/{finding['id']}/decisions", said).raise_for_status()

    page = open_page(admin)
    page.route(JOSM, answering(200))
    page.goto(f"/projects/{project}/export/")
    send = page.get_by_role("button", name="Send to JOSM")
    expect(page.locator("#held")).to_contain_text("It rests on: <b>Aerial")
    expect(send).to_be_disabled()
    page.get_by_role("checkbox", name="<b>Aerial").check()
    with page.expect_request(JOSM) as command:
        send.click()
    expect(page.locator("#toasts")).to_contain_text("Sent to JOSM")
    link = unquote(command.value.url.partition("&url=")[2])
    assert link.startswith(site.url) and 'action="modify"' in requests.get(link, timeout=60).text

    page.get_by_role("button", name="Withdraw").click()
    expect(page.locator("#batches")).to_contain_text("Withdrawn")
    assert "<modify>" in download(page, "Export as osmChange", tmp_path / "2.osc").read_text()
    expect(page.locator("#batches li").first).to_contain_text("Batch 2")
    page.get_by_role("combobox", name="State").select_option("Accepted")
    table = download(page, "Findings as CSV", tmp_path / "findings.csv").read_text()
    assert len(table.splitlines()) == 2 and finding["title"] in table
