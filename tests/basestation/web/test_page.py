import re
import shutil
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from basestation.simulation.demo import soil
from tests.processes import start_node

expect.set_options(timeout=40_000)


@pytest.fixture(scope="session")
def chromium():
    return (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or pytest.skip("needs Chromium")
    )


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, site):
    """At a phone's size. It may raise no error, and ask nothing of another host."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(site.url), refuse)
    page.on("pageerror", faults.append)
    page.on("console", lambda line: line.type == "warning" and faults.append(line.text))
    page.on("dialog", lambda dialog: dialog.accept())
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 360 or "docs" in page.url
    page.close()
    assert faults == []


def test_all_nodes_show_at_a_glance_and_update_live(page, site):
    page.goto(site.url)
    expect(page.get_by_role("heading", level=1)).to_have_text("2 nodes, all well")
    card = page.locator(".card", has_text="bed")
    expect(card).to_contain_text("<b>wet</b>")
    expect(card).to_contain_text("Jun 4, 2026")
    expect(card.locator("img")).to_have_js_property("naturalWidth", 256)
    before = card.locator("img").get_attribute("src")
    site.photograph(2)
    expect(card.locator("img")).not_to_have_attribute("src", before)
    page.get_by_label("Find a node").fill("WET")
    expect(page.locator(".card:visible")).to_have_count(1)


def test_the_time_lapse_scrubs_and_plays_beside_its_curves(page, site):
    page.goto(site.url)
    page.locator(".card", has_text="bed").click()
    expect(page.locator(".chart .curve")).to_have_count(8)
    expect(page.locator(".caption")).to_contain_text("not a photograph")
    newest = page.locator(".stage img").get_attribute("src")
    page.get_by_label("Time").fill("0")
    expect(page.locator(".caption")).to_contain_text(re.compile(r"Jun 1, 2026, 11:30"))
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".stage img")).to_have_attribute("src", newest)
    page.locator(".chart svg").first.hover()
    expect(page.locator(".chart").first).to_contain_text("· pot, <i>1")
    page.get_by_role("button", name="Hour").click()
    expect(page.get_by_label("Time")).to_have_attribute("max", "0")
    with page.expect_download() as download:
        page.get_by_text("Daily CSV").click()
    assert download.value.path().read_text().startswith("node,region")


def test_a_region_is_drawn_charted_and_removed(page, site):
    page.goto(f"{site.url}#/nodes/bed")
    page.get_by_text("Draw a region").click()
    picture = page.locator(".stage img")
    expect(picture).to_have_js_property("naturalWidth", 256)
    side = picture.bounding_box()["width"]
    corners = [{"x": share * side, "y": share * side} for share in (0.9, 0.5)]
    picture.drag_to(picture, source_position=corners[0], target_position=corners[1])
    expect(page.get_by_label("Region name")).to_be_focused()
    page.keyboard.type("<u>new\n")
    expect(page.locator("li", has_text="<u>new")).to_contain_text("estimated from reconstructions")
    assert site.json("nodes/bed/regions")[-1]["box"] == pytest.approx([0.5, 0.5, 0.4, 0.4])
    expect(page.locator(".curve[stroke-dasharray]").first).to_have_attribute("d", re.compile("L"))
    page.get_by_label("Remove <u>new").click()
    expect(page.locator(".chart .curve")).to_have_count(8)


def test_a_sensor_shows_its_tomogram_and_is_calibrated(page, site):
    page.goto(f"{site.url}#/nodes/soil")
    expect(page.locator(".chip")).to_have_count(12)
    expect(page.locator(".marks")).to_contain_text("25.0")
    expect(page.locator(".chart .curve").first).to_have_attribute("d", re.compile("L"))
    pixels = page.locator("canvas").evaluate(
        "(canvas) => [...canvas.getContext('2d').getImageData(0, 16, 32, 16).data]"
    )
    assert (pixels[4 * 16 + 3], pixels[-1]) == (255, 0)  # the middle, and a corner outside
    recording = ("--capacitance", site.folder / "soil" / "readings.csv")
    with start_node(site.broker, "soil", site.folder / "soil-state", *recording) as node:
        try:
            page.get_by_text("Record empty").click()
            expect(page.get_by_role("status")).to_contain_text("Recording")
            while "Recording" in page.get_by_role("status").inner_text():
                soil.append_reading(site.folder / "soil", time.time())
                time.sleep(0.5)
            expect(page.get_by_role("status")).to_have_text("The empty calibration is recorded.")
        finally:
            node.terminate()
    assert site.json("nodes/soil/calibrations")[-1]["source"] == "stream"


def test_the_api_page_lists_the_routes_with_no_internet(page, site):
    page.goto(f"{site.url}docs")
    expect(page.get_by_text("/api/crop-daily.csv")).to_be_visible()


def test_the_page_says_when_the_station_is_gone(page, site):
    page.goto(site.url)
    expect(page.locator(".card").first).to_be_visible()
    site.stop()
    expect(page.locator("#warnings")).to_contain_text("does not answer")


def test_a_close_up_and_a_setting_are_asked_for_and_come_when_the_node_wakes(page, site):
    page.goto(f"{site.url}#/nodes/bed")
    page.get_by_role("button", name="Ask for a close-up").click()
    expect(page.get_by_text("It costs up to 20 kB")).to_be_visible()
    page.locator(".pointer").click()
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(page.get_by_text("Waiting for the node")).to_be_visible()
    page.get_by_label("Seconds between pictures").fill("soon")
    page.get_by_role("button", name="Send to the node").click()
    expect(page.get_by_text("must be a number of seconds")).to_be_visible()
    page.get_by_label("Seconds between pictures").fill("300")
    page.get_by_role("button", name="Send to the node").click()
    expect(page.get_by_text("not yet in force: every = 300")).to_be_visible()
    site.photograph(0)
    expect(page.get_by_text("Applied: every = 300")).to_be_visible()
    expect(page.get_by_alt_text("Photograph from bed")).not_to_have_js_property("naturalWidth", 0)
    assert site.json("nodes/bed/close-ups")[0]["box"][2:] == pytest.approx([0.2, 0.2], abs=0.06)
