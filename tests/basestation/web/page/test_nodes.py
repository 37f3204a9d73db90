import re

import pytest
from playwright.sync_api import expect

from tests.basestation.web.page.gestures import click, field, unfold


def test_all_nodes_show_at_a_glance_and_going_back_keeps_the_search_and_the_place(page):
    page.set_viewport_size(page.viewport_size | {"height": 300})
    page.goto("")
    expect(page.get_by_role("heading", level=1)).to_have_text("3 nodes, all well")
    card = page.locator(".card", has_text="bed")
    expect(card).to_contain_text(re.compile("<b>wet</b>.*Jun 4, 2026"))
    expect(card.locator("img")).to_have_js_property("naturalWidth", 256)
    field(page, "Find a node").fill("nowhere")
    expect(page.get_by_text("No node has that")).to_be_visible()
    field(page, "Find a node").fill("WET")
    expect(page.locator(".card:visible")).to_have_count(1)

    card.locator("dd").last.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    assert top > 0
    card.locator("dd").last.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("bed")
    page.go_back()
    expect(field(page, "Find a node")).to_have_value("WET")
    expect(page.locator("html")).to_have_js_property("scrollTop", top)


def test_nodes_are_renamed_retired_and_deleted_until_the_station_is_empty(page, station):
    page.goto("#/nodes/soil")
    unfold(page, "Rename, retire or delete")
    expect(field(page, "Call it")).to_have_value("soil")
    field(page, "Call it").fill("Probe <1>")
    click(page, "Rename")
    expect(page.get_by_role("heading", level=1)).to_have_text("Probe <1>")
    click(page, "Retire")
    expect(page.get_by_text("retired · soil")).to_be_visible()
    page.answer = "bed"
    click(page, "Delete…")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was deleted")

    for other in ("bed", "wide"):
        station.json(f"nodes/{other}?confirm={other}", "DELETE")
    page.answer = "soil"
    click(page, "Delete…")
    expect(page.locator("pre")).to_contain_text("--broker mqtt://127.0.0.1:1999")
    expect(page.get_by_text("bed is in the station's settings, but has never")).to_be_visible()
    page.goto("#/nodes/soil%E0")
    expect(page.locator("#warnings")).to_contain_text("has not heard from a node named 'soil")


def test_thresholds_fire_and_an_alert_is_dismissed_and_stays_in_the_history(page, station):
    for region in ("frame", "left", "strip"):
        threshold = {"reading": "cover_percent", "side": "below", "value": 99, "region": region}
        station.json("nodes/wide/thresholds", "POST", threshold)
    page.goto("#/nodes/soil")
    unfold(page, "Thresholds")
    expect(page.get_by_label("Reading")).to_have_value("water_percent")
    field(page, "Limit").fill("900")
    click(page, "Add threshold")
    expect(page.get_by_role("alert")).to_contain_text("between 0 and 100%")
    field(page, "Limit").fill("90")
    click(page, "Add threshold")
    expect(page.locator("[data-threshold]")).to_contain_text("water content below 90%")
    station.catch_up()

    own = page.locator(".warning").first
    expect(own).to_contain_text(re.compile("soil: water content is .*below 90%"))
    page.get_by_role("link", name="1 more open alert").click()
    expect(page.get_by_label("Dismiss alert")).to_have_count(4)
    page.locator(".warning", has_text="soil").get_by_role("button").click()
    expect(page.get_by_label("Dismiss alert")).to_have_count(3)
    expect(page.locator(".history li", has_text="soil")).to_contain_text("Dismissed")
    page.get_by_role("link", name="Nodes").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("3 nodes, 1 to look at")
    expect(page.locator(".card").first).to_contain_text("wide")


@pytest.mark.parametrize("screen", ["desktop"])  # It is not a page of our making.
def test_the_api_page_lists_the_routes_with_no_internet(page):
    page.goto("docs")
    expect(page.get_by_text("/api/crop-daily.csv")).to_be_visible()
