import io
import re
import zipfile

from playwright.sync_api import expect

from tests.basestation.web.page.gestures import (
    POT,
    button,
    click,
    downloaded,
    drag,
    field,
    open_camera,
    picture,
    point_at,
)

CHARTS = 6


def test_the_time_lapse_scrubs_and_plays_beside_its_curves(page):
    open_camera(page)
    expect(page.locator(".chart .curve")).to_have_count(2 * CHARTS)
    caption, newest = page.locator(".caption"), picture(page).get_attribute("src")
    expect(caption).to_contain_text(re.compile("not a photograph: a .* likeness"))
    field(page, "Time").fill("0")
    expect(caption).to_contain_text("Jun 1, 2026, 11:30")
    click(page, "Play")
    expect(picture(page)).to_have_attribute("src", newest)
    click(page, "Hour")
    expect(field(page, "Time")).to_have_attribute("max", "0")
    expect(page.locator(".chart").first).to_contain_text("%, picture by picture")

    page.goto("#/nodes/bed?from=2024-11-01&to=2026-06-30")
    expect(page.locator(".chart").first).to_contain_text(re.compile("daily median.*Jan 2026"))


def test_any_day_is_reached_and_kept_in_the_address_and_downloads_follow_it(page):
    open_camera(page)
    click(page, "Day")
    field(page, "From").fill("2026-06-03")
    click(page, "Previous")
    field(page, "Dark pictures too").check()
    page.reload()
    expect(page.get_by_text("3 pictures; 1 too dark")).to_be_visible()
    field(page, "Time").fill("0")
    expect(page.locator(".caption")).to_contain_text(re.compile(r"Jun 2, 2026, 5:30.*too dark"))
    expect(page.locator("footer")).to_contain_text("Asia/Kolkata")
    name, table = downloaded(page, "Readings CSV")
    assert name == "bed-crop_2026-06-02.csv" and table.startswith(b"\xef\xbb\xbfnode,region")
    assert len(table.splitlines()) == 7 and b",2026-06-02 11:30:00," in table
    name, archive = downloaded(page, "Pictures")
    assert name == "bed-pictures_2026-06-02.zip"
    assert len(zipfile.ZipFile(io.BytesIO(archive)).namelist()) == 4

    field(page, "From").fill("2026-07-01")
    expect(page.locator(".caption")).to_have_text("No picture in this span")
    click(page, "Draw a region")
    expect(page.get_by_role("alert")).to_contain_text("There is no picture in this span")


def test_a_day_is_left_out_and_the_readout_gives_no_other_days_value(page, station):
    open_camera(page, query="?from=2026-06-01&to=2026-06-05")
    field(page, "What happened").fill("fleece <on>")
    field(page, "When").fill("2026-06-03T12:00")
    page.get_by_label("And so").select_option("left_out")
    button(page, "Add note").dblclick()
    expect(page.get_by_text("2 left out by a note")).to_be_visible()
    assert len(station.json("nodes/bed/events")) == 1

    chart, readout = page.locator(".chart svg").first, page.locator(".readout").first
    point_at(page, chart, 0.5)
    expect(readout).to_have_text(
        f"Jun 3, 2026 · frame none (3 of 3 frames left out) · {POT} none · fleece <on>"
    )
    point_at(page, chart, 0.3)
    cover = station.json("nodes/bed/curve")["days"][1]["cover_percent"]
    expect(readout).to_contain_text(f"Jun 2, 2026 · frame {cover:.1f} (1 of 3 frames left out)")
    page.get_by_label("Remove the note").click()
    expect(page.locator(".notes li")).to_have_count(0)
    click(page, "Next")
    expect(readout).to_have_text("")


def test_an_outage_is_told_in_plain_words_and_then_all_loads_again(page, station):
    open_camera(page)
    click(page, "Scale")
    drag(page, (0.1, 0.5), (0.6, 0.5))
    field(page, "Its length, cm").fill("10")
    with station.outage():
        expect(page.locator("#warnings")).to_contain_text("This page is out of date")
        click(page, "Save")
        expect(page.get_by_role("alert")).to_have_text(re.compile("^The station does not answer"))
        field(page, "Time").fill("0")
        expect(page).to_have_url(re.compile("at="))
        click(page, "Day")
    expect(field(page, "Time")).to_have_attribute("max", "1")
    expect(picture(page)).to_have_js_property("naturalWidth", 256)
    expect(page.locator(".warning")).to_have_count(0)
    click(page, "Save")
    expect(page.get_by_text("The scale is set")).to_be_visible()
    assert station.json("nodes/bed")["labels"]["view_cm2"] == "400"
