from pathlib import Path

from playwright.sync_api import expect

from tests.basestation.web.page.gestures import await_refresh, click, field, open_camera, unfold

LEGIBILITY = Path(__file__).with_name("legibility.js").read_text()


def faults(page):
    found = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        found += [f"{scheme}: {fault}" for fault in page.evaluate(LEGIBILITY)]
    assert page.evaluate("document.body.scrollWidth") <= page.viewport_size["width"]
    return found


def test_every_view_has_the_contrast_of_wcag_aa_and_a_label_on_each_field(page, station):
    grid = {"name": "p", "box": [0, 0, 1, 1], "rows": 2, "columns": 3}  # for all eight colours
    station.json("nodes/bed/regions/grid", "POST", grid)
    station.json("nodes/bed/events", "POST", {"kind": "break", "time": 1780400000, "text": "cut"})
    threshold = {"reading": "water_percent", "side": "below", "value": 90}
    station.json("nodes/soil/thresholds", "POST", threshold)
    station.catch_up()
    for view, last_to_load in (
        ("", ".card.trouble"),
        ("alerts", ".history .bad"),
        ("trial", ".curve"),
        ("nodes/soil", ".chip"),
        ("nodes/bed", ".event"),
    ):
        page.goto(f"#/{view}")
        expect(page.locator(last_to_load).first).to_be_attached()
        expect(page.locator(".warning")).to_be_visible()
        assert faults(page) == []
    for title in ("Teach what is leaf", "Thresholds", "Rename", "Labels"):
        unfold(page, title)
    expect(field(page, "plot of p-1")).to_be_visible()
    for tool in ("Ask for a close-up", "Start marking", "Grid of pots"):
        click(page, tool)
        assert faults(page) == []

    page.locator("footer").evaluate("(footer) => { footer.style.color = '#767676'; }")
    assert [fault.split()[-1] for fault in faults(page)] == ["4.15", "3.95"]


def test_the_focus_and_half_typed_text_outlast_a_refresh(page, station):
    open_camera(page)
    page.get_by_label("Seconds between pictures").fill("30")
    field(page, "Chart frame").focus()
    station.json("nodes/bed/regions", "POST", {"name": "new", "box": [0, 0, 1, 1]})
    expect(field(page, "Chart new")).to_be_visible()
    await_refresh(page)
    expect(field(page, "Chart frame")).to_be_focused()
    expect(page.get_by_label("Seconds between pictures")).to_have_value("30")
