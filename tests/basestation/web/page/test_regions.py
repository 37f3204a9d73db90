import re

import numpy as np
import pytest
from playwright.sync_api import expect

from node.crop import measure
from node.crop.boxes import cropped
from tests.basestation.web.page.gestures import (
    await_refresh,
    button,
    click,
    downloaded_rows,
    drag,
    field,
    open_camera,
    unfold,
)
from tests.basestation.web.page.stations import STRIP, WIDE_DAYS, wide_picture

BOUNDS = (
    "(path) => { const { x, y, width, height } = path.getBBox(); return [x, y, width, height]; }"
)


def save_as(page, name):
    field(page, "Region name").fill(name)
    click(page, "Save")


def test_a_box_and_a_polygon_are_drawn_charted_in_their_colours_and_removed(page, station):
    open_camera(page)
    click(page, "Draw a region")
    drag(page, (0.9, 0.9), (0.5, 0.5))
    for name, fault in (("", "Give the region a name"), ("x" * 40, "the name is too long")):
        save_as(page, name)
        expect(page.get_by_role("alert")).to_contain_text(fault)
    save_as(page, "<u>new")
    expect(page.locator("li", has_text="<u>new")).to_contain_text("estimated from reconstructions")
    click(page, "Polygon")
    corners = [(0.1, 0.6), (0.4, 0.6), (0.2, 0.9)]
    for corner in corners:
        drag(page, corner)
    save_as(page, "wedge")
    expect(field(page, "Chart wedge")).to_be_visible()
    expect(page.locator(".outline")).to_have_count(3)
    *_, box, polygon = station.json("nodes/bed/regions")
    assert box["box"] == pytest.approx([0.5, 0.5, 0.4, 0.4], abs=0.005)
    assert np.allclose(polygon["polygon"], corners, atol=0.005)

    station.catch_up()
    curves = page.locator(".chart").first.locator(".curve")
    expect(curves.nth(3)).to_have_attribute("d", re.compile("L"))
    colours = "(paths) => paths.map((path) => getComputedStyle(path).stroke)"
    of_curves = curves.evaluate_all(colours)
    assert len(set(of_curves)) == 4
    assert page.locator(".outline").evaluate_all(colours) == of_curves[1:]
    click(page, "Remove <u>new")
    expect(curves).to_have_count(3)


def test_a_grid_is_made_once_and_moved_and_a_second_page_follows(page, station):
    open_camera(second := page.context.new_page())
    open_camera(page)
    click(page, "Grid of pots")
    click(page, "Save")
    expect(page.get_by_role("alert")).to_have_text("Drag across the picture first.")
    click(page, "Cancel")
    expect(page.get_by_role("alert")).to_have_count(0)
    click(page, "Grid of pots")
    drag(page, (0.02, 0.02), (0.98, 0.98))
    field(page, "Columns").fill("2")
    button(page, "Save").dblclick()
    expect(second.locator(".outline")).to_have_count(5)
    expect(page.get_by_role("alert")).to_have_count(0)

    click(page, "Edit pot-4")
    drag(page, (0.7, 0.7), (0.6, 0.7))
    save_as(page, "é")
    expect(second.locator(".notes")).to_contain_text("Break: é was moved")
    moved = station.json("nodes/bed/regions")[-1]
    assert moved["box"] == pytest.approx([0.4, 0.5, 0.48, 0.48], abs=0.005)


@pytest.mark.filterwarnings("error:Pydantic")  # It would fill the station's log.
def test_a_nodes_box_and_mask_lie_rightly_on_a_picture_that_lacks_its_sides(page, station):
    open_camera(page, "wide")
    expect(page.locator(".outline")).to_have_count(2)
    left, strip = (outline.evaluate(BOUNDS) for outline in page.locator(".outline").all())
    assert left == pytest.approx([-0.5, 0.25, 0.75, 0.5], abs=0.001)
    assert strip == pytest.approx([0.5, 0.25, 0.25, 0.5], abs=0.001)
    last = [row for row in downloaded_rows(page, "Readings CSV") if row["region"] == "strip"][-1]
    true = measure(cropped(wide_picture(WIDE_DAYS), (0, 0, 1, 0.5)), STRIP)
    assert float(last["cover_percent"]) == pytest.approx(true.cover, abs=0.11)

    click(page, "Edit strip")
    expect(page.get_by_text("To move a mask, change its file")).to_be_visible()
    save_as(page, "verge")
    expect(page.locator(".overlay span", has_text="verge")).to_be_visible()
    click(page, "Edit left")
    drag(page, (0.1, 0.5), (0.6, 0.5))
    click(page, "Save")
    expect(page.get_by_text("not yet in force: the place of left")).to_be_visible()
    (asked,) = station.json("nodes/wide/settings")["asked"]
    assert asked["values"] == {"camera.regions.left": pytest.approx(STRIP, abs=0.005)}

    click(page, "Scale")
    drag(page, (0.1, 0.5), (0.6, 0.5))
    field(page, "Its length, cm").fill("10")
    click(page, "Save")
    expect(page.get_by_text("The scale is set")).to_be_visible()
    assert station.json("nodes/wide")["labels"]["view_cm2"] == "1600"  # 40 cm each way


def test_the_cover_is_shown_and_a_rule_is_taught_without_losing_sight_of_it(page, station):
    open_camera(page)
    field(page, "Show cover").check()
    mask = page.get_by_alt_text("What counts as cover")
    expect(mask).to_have_js_property("naturalWidth", 256)
    unfold(page, "Teach what is leaf")
    click(page, "Start marking")
    drag(page, (0.24, 0.2), (0.26, 0.3))
    click(page, "Send the rule to the node")
    expect(page.get_by_role("alert")).to_contain_text("some of what is not leaf, first")
    click(page, "Mark not leaf")
    drag(page, (0.3, 0.99), (0.7, 0.99))
    expect(mask).to_have_attribute("src", re.compile("^data:"))
    await_refresh(page)
    for part in (mask, button(page, "Send the rule to the node")):
        expect(part).to_be_in_viewport(ratio=0.99)
    click(page, "Send the rule to the node")
    expect(page.get_by_text("not yet in force: the taught rule")).to_be_visible()
    assert len(station.json("nodes/bed/settings")["asked"][0]["values"]["camera.leaf"]) > 20
