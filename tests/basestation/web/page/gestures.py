"""What a user does on the page."""

import csv
import io

from playwright.sync_api import expect

POT = "pot, <i>1"


def picture(page):
    return page.locator(".stage img").first


def open_camera(page, name="bed", query=""):
    page.goto(f"#/nodes/{name}{query}")
    expect(picture(page)).not_to_have_js_property("naturalWidth", 0)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def click(page, name):
    button(page, name).click()


def field(page, label):
    return page.get_by_label(label, exact=True)


def unfold(page, title):
    page.locator("summary", has_text=title).click()


def has_touch(page):
    return page.evaluate("navigator.maxTouchPoints > 0")


def drag(page, *points):
    """Through points on the picture, as shares of its sides. One point makes a tap."""
    picture(page).scroll_into_view_if_needed()
    box = picture(page).bounding_box()
    places = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
    if has_touch(page):
        # Playwright's own finger can only tap.
        session = page.context.new_cdp_session(page)
        for step, (x, y) in enumerate(places):
            touch = {"type": "touchMove" if step else "touchStart"}
            session.send("Input.dispatchTouchEvent", touch | {"touchPoints": [{"x": x, "y": y}]})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        session.detach()
    else:
        page.mouse.move(*places[0])
        page.mouse.down()
        for place in places[1:]:
            page.mouse.move(*place)
        page.mouse.up()


def point_at(page, chart, share):
    """`share` is of the way along its time axis."""
    place = {"x": 48 + share * (chart.bounding_box()["width"] - 58), "y": 80}
    (chart.tap if has_touch(page) else chart.hover)(position=place)


def downloaded(page, title):
    """The file's name and content."""
    with page.expect_download() as download:
        page.get_by_role("link", name=title, exact=True).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def downloaded_rows(page, title):
    return list(csv.DictReader(io.StringIO(downloaded(page, title)[1].decode("utf-8-sig"))))


def await_refresh(page):
    """Until the page has been through one whole refresh that began after this call."""
    for _ in range(2):
        page.wait_for_event("request", lambda request: request.url.endswith("/api/station"))
