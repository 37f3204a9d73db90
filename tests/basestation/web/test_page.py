import io
import re
import shutil
import time
import zipfile

import pytest
from playwright.sync_api import expect, sync_playwright

from basestation.simulation.demo import soil
from tests.basestation.web.test_api import change
from tests.processes import start_node, wait_for

expect.set_options(timeout=40_000)

CHARTS, POT = 6, "pot, <i>1"
DESKTOP = {"width": 1280, "height": 900}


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
    page.on("dialog", lambda dialog: dialog.accept("bed"))
    yield page
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth") or "docs" in page.url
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
    expect(page.locator(".chart .curve")).to_have_count(2 * CHARTS)
    expect(page.locator(".caption")).to_contain_text("not a photograph")
    newest = page.locator(".stage img").first.get_attribute("src")
    page.get_by_label("Time").fill("0")
    expect(page.locator(".caption")).to_contain_text(re.compile(r"Jun 1, 2026, 11:30"))
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".stage img").first).to_have_attribute("src", newest)
    page.locator(".chart svg").first.hover()
    expect(page.locator(".chart").first).to_contain_text("· pot, <i>1")
    page.get_by_role("button", name="Hour").click()
    expect(page.get_by_label("Time")).to_have_attribute("max", "0")


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def drag(page, start, end):
    picture = page.locator(".stage img").first
    side = picture.bounding_box()["width"]
    start, end = ({"x": x * side, "y": y * side} for x, y in (start, end))
    picture.drag_to(picture, source_position=start, target_position=end)


def downloaded(page, title):
    with page.expect_download() as download:
        page.get_by_role("link", name=title, exact=True).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_any_day_is_reached_and_kept_in_the_address_and_downloads_follow_it(page, site):
    page.goto(f"{site.url}#/nodes/bed")
    click(page, "Day")
    page.get_by_label("From", exact=True).fill("2026-06-03")
    click(page, "Previous")
    page.get_by_label("Dark pictures too").check()
    page.reload()
    expect(page.get_by_text("3 pictures; 1 too dark")).to_be_visible()
    page.get_by_label("Time").fill("0")
    expect(page.locator(".caption")).to_contain_text(re.compile(r"Jun 2, 2026, 5:30.*too dark"))
    expect(page.locator("footer")).to_contain_text("Asia/Kolkata")
    name, table = downloaded(page, "Readings CSV")
    assert name == "bed-crop_2026-06-02.csv" and table.startswith(b"\xef\xbb\xbfnode,region")
    assert len(table.splitlines()) == 7 and b",2026-06-02 11:30:00," in table
    name, archive = downloaded(page, "Pictures")
    assert name == "bed-pictures_2026-06-02.zip"
    assert len(zipfile.ZipFile(io.BytesIO(archive)).namelist()) == 4


def test_a_paused_picture_stays_as_frames_come_and_all_loads_again_after_an_outage(page, site):
    page.goto(f"{site.url}#/nodes/bed")
    slider, caption = page.get_by_label("Time"), page.locator(".caption")
    expect(caption).to_contain_text("likeness")
    slider.fill("2")
    before, last = caption.inner_text(), slider.get_attribute("max")
    site.photograph(2)
    expect(slider).not_to_have_attribute("max", last)
    assert caption.inner_text() == before
    click(page, "Scale")
    drag(page, (0.1, 0.5), (0.6, 0.5))
    page.context.set_offline(True)
    page.keyboard.type("10\n")
    slider.fill("0")
    expect(page.get_by_role("alert")).to_have_text(re.compile("^The station does not answer"))
    expect(page).to_have_url(re.compile("at="))
    click(page, "Day")
    page.context.set_offline(False)
    expect(slider).to_have_attribute("max", "1")
    expect(page.locator(".stage img").first).to_have_js_property("naturalWidth", 256)
    click(page, "Save")
    expect(page.get_by_text("The scale is set")).to_be_visible()
    assert site.json("nodes/bed")["labels"]["view_cm2"] == "400"


def test_a_day_is_left_out_and_the_readout_gives_no_other_days_value(page, site):
    page.set_viewport_size(DESKTOP)
    page.goto(f"{site.url}#/nodes/bed?from=2026-06-01&to=2026-06-05")
    page.get_by_label("What happened").fill("fleece <on>")
    page.get_by_label("When").fill("2026-06-03T12:00")
    page.get_by_label("And so").select_option("left_out")
    page.get_by_role("button", name="Add note").dblclick()
    expect(page.locator(".notes li")).to_have_count(1)
    page.locator(".chart svg").first.hover()
    readout = page.locator(".readout").first
    expect(readout).to_have_text(
        f"Jun 3, 2026 · frame none (3 of 3 frames left out) · {POT} none · fleece <on>"
    )
    page.get_by_label("Remove the note").click()
    expect(readout).to_have_text("")
    expect(page.locator(".notes li")).to_have_count(0)


def test_a_grid_is_drawn_moved_labelled_and_compared_as_a_trial(page, site, command, tmp_path):
    page.set_viewport_size(DESKTOP)
    page.goto(f"{site.url}#/nodes/bed")
    (second := page.context.browser.new_page()).goto(page.url)
    expect(page.locator(".outline")).to_have_count(1)
    click(page, "Grid of pots")
    drag(page, (0.02, 0.02), (0.98, 0.98))
    page.get_by_label("Columns").fill("2")
    page.get_by_label("Region name").fill("x" * 40)
    click(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("the name is too long")
    page.get_by_label("Region name").fill("p")
    page.get_by_role("button", name="Save", exact=True).dblclick()
    expect(second.locator(".outline")).to_have_count(5)
    second.close()
    expect(page.get_by_role("alert")).to_have_count(0)
    click(page, "Edit p-4")
    drag(page, (0.7, 0.7), (0.6, 0.7))
    page.get_by_label("Region name").fill("é")
    click(page, "Save")
    expect(page.locator(".notes")).to_contain_text("Break: é was moved")
    assert site.json("nodes/bed/regions")[-1]["box"] == pytest.approx([0.4, 0.5, 0.48, 0.48])

    page.get_by_text("Labels", exact=True).click()
    page.get_by_label("New label").fill("water")
    click(page, "Add label")
    page.get_by_label("water of p-1").fill("dry")
    click(page, "Save labels")
    expect(page.get_by_text("The labels are saved")).to_be_visible()
    page.get_by_role("link", name="Trial").click()
    sheet = tmp_path / "labels.csv"
    for rows, outcome in (
        ("bed;p-9;dry", "no region named 'p-9'"),
        ("bed;p-2;dry\nbed;é;wet", "2 rows"),
    ):
        sheet.write_text(f"Node;Region;water\n{rows}\n", encoding="utf-8-sig")
        page.get_by_label("Load labels from a CSV").set_input_files(sheet)
        expect(page.locator("main .outcome")).to_contain_text(outcome)
    wait_for(lambda: not any(r["pending"] for r in site.json("nodes/bed/regions")), "the backlog")
    page.get_by_label("Compare by").select_option("water")
    expect(page.locator("table").first).to_contain_text(re.compile(r"Daydrywet.*± .* n = 2"))
    command(
        "sparsefield", "trial", "--data", site.data, "--by", "water", "--excel", "--out", tmp_path
    )
    assert downloaded(page, "Means CSV")[1] == (tmp_path / "means.csv").read_bytes()
    assert downloaded(page, "Figure SVG")[1] == (tmp_path / "figure.svg").read_bytes()
    page.goto(f"{site.url}#/nodes/bed")
    for name in ("p-1", "p-2", "p-3", "é"):
        click(page, f"Remove {name}")
        expect(page.get_by_label(f"Remove {name}")).to_have_count(0)


def test_the_cover_is_shown_and_a_rule_is_taught(page, site):
    page.goto(f"{site.url}#/nodes/bed?cover=1")
    mask = page.get_by_alt_text("What counts as cover")
    expect(mask).to_have_js_property("naturalWidth", 256)
    page.get_by_text("Teach what is leaf").click()
    for brush, start, end in (
        ("leaf", (0.24, 0.2), (0.26, 0.3)),
        ("not leaf", (0.3, 0.99), (0.7, 0.99)),
    ):
        click(page, f"Mark {brush}")
        drag(page, start, end)
    expect(mask).to_have_attribute("src", re.compile("^data:"))
    click(page, "Send the rule to the node")
    expect(page.get_by_text("The node has been asked")).to_be_visible()
    site.photograph(2)
    site.photograph(1)
    expect(page.locator(".notes")).to_contain_text("what counts as leaf was changed")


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


def test_a_threshold_fires_is_dismissed_and_stays_in_the_history(page, site):
    page.goto(f"{site.url}#/nodes/soil")
    page.get_by_text("Thresholds").click()
    page.get_by_label("Limit").fill("90")
    expect(page.get_by_label("Reading")).to_have_value("water_percent")
    click(page, "Add threshold")
    expect(page.locator("#warnings")).to_contain_text(
        re.compile("soil: water content is .*below 90%")
    )
    page.get_by_label("Dismiss alert").click()
    expect(page.locator(".warning")).to_have_count(0)
    page.get_by_role("link", name="Alerts").click()
    expect(page.locator(".history li").first).to_contain_text("Dismissed")


def test_going_back_keeps_the_search_and_the_place(page, site):
    page.set_viewport_size({"width": 360, "height": 300})
    page.goto(site.url)
    page.get_by_label("Find a node").fill("soil")
    page.locator(".card:visible dd").last.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    page.locator(".card:visible dd").last.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("soil")
    page.go_back()
    expect(page.get_by_label("Find a node")).to_have_value("soil")
    wait_for(lambda: page.evaluate("scrollY") == top > 0, "the old place", 20)


def test_a_region_is_drawn_charted_and_removed(page, site):
    page.goto(f"{site.url}#/nodes/bed")
    page.get_by_text("Draw a region").click()
    picture = page.locator(".stage img").first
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
    expect(page.locator(".chart .curve")).to_have_count(2 * CHARTS)


def test_a_sensor_shows_its_tomogram_and_is_calibrated(page, site):
    page.goto(f"{site.url}#/nodes/soil")
    expect(page.locator(".chip")).to_have_count(12)
    expect(page.locator(".marks")).to_contain_text("40%")
    expect(page.locator(".numbers span")).to_have_count(12)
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


def test_a_moment_on_a_sensors_curve_is_shown_and_a_wrong_calibration_is_undone(page, site):
    wait_for(lambda: not site.queued(), "the readings that another test has calibrated")
    page.goto(f"{site.url}#/nodes/soil")
    caption, slider = page.locator(".caption"), page.get_by_label("Time", exact=True)
    expect(caption).to_contain_text(re.compile(r"\d:\d\d:\d\d"))
    newest, before = caption.inner_text(), site.json("nodes/soil/sensor-curve")
    curve = page.locator(".chart svg").first
    curve.click(position={"x": 0.55 * curve.bounding_box()["width"], "y": 80})
    expect(caption).not_to_have_text(newest, use_inner_text=True)
    moment = int(slider.input_value())

    def water():
        return site.json("nodes/soil/sensor-curve")["water"]

    page.get_by_text("Use as full").click()
    expect(page.get_by_role("status")).to_have_text("The full calibration is recorded.")
    wait_for(lambda: water()[moment] > 0.39, "that reading to be full")
    assert water()[:moment] == before["water"][:moment]
    page.get_by_text("Withdraw").first.click()
    expect(page.get_by_text("Restore")).to_be_visible()
    wait_for(lambda: water() == pytest.approx(before["water"], abs=1e-3), "the old results")

    page.get_by_text("Play").click()
    expect(caption).to_have_text(newest, use_inner_text=True)
    page.get_by_text("Record full").click()
    page.get_by_text("Cancel").click()
    expect(page.get_by_role("status")).to_have_text("Nothing was recorded.")
    with page.expect_download() as download:
        page.get_by_text("Results CSV").click()
    header = download.value.path().read_text().splitlines()[0]
    assert "node,plot,treatment," in header and "time_local" in header


def test_the_api_page_lists_the_routes_with_no_internet(page, site):
    page.goto(f"{site.url}docs")
    expect(page.get_by_text("/api/crop-daily.csv")).to_be_visible()


def test_nodes_are_renamed_retired_and_deleted_until_the_station_is_empty(page, site):
    page.goto(f"{site.url}#/nodes/soil")
    page.get_by_text("Rename, retire or delete").click()
    page.get_by_label("Call it").fill("Probe <1>")
    click(page, "Rename")
    expect(page.get_by_role("heading", level=1)).to_have_text("Probe <1>")
    click(page, "Retire")
    expect(page.get_by_text("retired · soil")).to_be_visible()
    click(page, "Delete…")  # It is answered with another node's name.
    expect(page.get_by_role("alert")).to_contain_text("Nothing was deleted")
    assert change(site, "DELETE", "nodes/soil?confirm=soil")[0] == 204
    page.goto(f"{site.url}#/nodes/bed")
    page.get_by_text("Rename, retire or delete").click()
    click(page, "Delete…")
    expect(page.locator("pre")).to_contain_text(f"--broker {site.broker}")
    expect(page.get_by_text("bed is in the station's settings, but has never")).to_be_visible()


def test_the_page_says_when_the_station_is_gone(page, site):
    page.goto(site.url)
    expect(page.get_by_role("heading", level=1)).not_to_be_empty()
    site.stop()
    expect(page.locator("#warnings")).to_contain_text("does not answer")
