"""The jobs that need a running station and a node that answers. Each test has a node of its own."""

import re
import time

import pytest
from playwright.sync_api import expect

from basestation.simulation.bed import Bed
from basestation.simulation.demo import soil
from tests.basestation.web.page.conftest import SCREENS
from tests.basestation.web.page.gestures import (
    button,
    click,
    downloaded_rows,
    drag,
    field,
    open_camera,
)
from tests.basestation.web.sites import SolvingStation
from tests.processes import start_node, wait_for


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    folder, times = (
        tmp_path_factory.mktemp("live"),
        [time.time() - 600 * k for k in range(9, 1, -1)],
    )
    sensors = [soil.prepare_demo(folder / name, f"soil-{name}", times)[1] for name in SCREENS]
    with SolvingStation(folder, "workers = 1\n" + "".join(sensors)) as running:
        yield running


class Camera:
    def __init__(self, station, name):
        self.name, self._station, self._photos = name, station, station.folder / f"{name}-photos"
        self._photos.mkdir()

    def wake(self, *days):
        for day in days:
            Bed().picture(day / 8, day).save(self._photos / f"202606{day:02d}T120000Z.jpg")
        self._station.send(self.name, "--camera", self._photos, "--bytes", 222, "--size", "64x64")


def test_new_frames_show_by_themselves_but_a_paused_picture_stays(page, station, screen):
    (camera := Camera(station, f"tray-{screen}")).wake(1, 2, 3)
    (overview := page.context.new_page()).goto(f"#/?find={camera.name}")
    expect(overview.locator(".card:visible")).to_contain_text("Jun 3, 2026")
    open_camera(page, camera.name)
    field(page, "Time").fill("1")
    camera.wake(4)
    expect(overview.locator(".card:visible")).to_contain_text("Jun 4, 2026")
    expect(field(page, "Time")).to_have_attribute("max", "3")
    expect(page.locator(".caption")).to_contain_text("Jun 2, 2026")


def test_a_close_up_and_a_crop_are_asked_for_and_come_when_the_node_wakes(page, station, screen):
    (camera := Camera(station, f"bench-{screen}")).wake(1, 2)
    open_camera(page, camera.name)
    click(page, "Ask for a close-up")
    expect(page.get_by_text("It costs up to 20 kB")).to_be_visible()
    drag(page, (0.3, 0.3))
    button(page, "Ask").dblclick()
    expect(page.get_by_text("Waiting for the node")).to_be_visible()
    page.get_by_label("Seconds between pictures").fill("soon")
    click(page, "Send to the node")
    expect(page.get_by_role("alert")).to_contain_text("Seconds between pictures must be")
    page.get_by_label("Seconds between pictures").fill("")
    page.get_by_label("Crop: left").fill("0, 0, 0.9, 0.9")
    click(page, "Send to the node")
    expect(page.get_by_text(re.compile("not yet in force: .*crop = 0, 0, 0.9"))).to_be_visible()

    camera.wake()
    expect(page.get_by_text(re.compile("Applied: .*crop = 0, 0, 0.9"))).to_be_visible()
    expect(page.locator(".photograph img")).not_to_have_js_property("naturalWidth", 0)
    (close_up,) = station.json(f"nodes/{camera.name}/close-ups")
    assert close_up["box"] == pytest.approx([0.2] * 4, abs=0.03)
    camera.wake(3)
    expect(page.locator(".notes")).to_contain_text("Break: the crop was changed")


def test_a_sensor_is_watched_calibrated_wrongly_and_put_right(page, station, screen):
    name, folder = f"soil-{screen}", station.folder / screen
    caption, outcome = page.locator(".caption"), page.locator("section .outcome")

    def water():
        return station.json(f"nodes/{name}/sensor-curve")["water"]

    recording = ("--capacitance", folder / "readings.csv")
    with start_node(station.broker, name, folder / "state", *recording) as node:
        try:
            page.goto(f"#/nodes/{name}")
            expect(field(page, "Time")).to_have_attribute("max", "7")
            expect(page.locator(".numbers span")).to_have_count(12)
            expect(page.locator(".marks")).to_contain_text("40%")
            pixels = page.locator("canvas").evaluate(
                "(canvas) => [...canvas.getContext('2d').getImageData(0, 16, 32, 16).data]"
            )
            assert (pixels[4 * 16 + 3], pixels[-1]) == (255, 0)  # the middle, and a corner outside
            assert len(downloaded_rows(page, "Results CSV")) == 8

            before, chart = water(), page.locator(".chart svg").first
            chart.click(position={"x": 48 + 4 / 7 * (chart.bounding_box()["width"] - 58), "y": 80})
            moment = station.json(f"nodes/{name}/sensor-curve")["time"][4]
            expect(caption).to_contain_text(time.strftime(":%M:%S", time.gmtime(moment)))
            click(page, "Use as full")
            expect(outcome).to_have_text("The full calibration is recorded.")
            wait_for(lambda: water()[4] > 0.39, "that reading to be full")
            assert water()[:4] == before[:4]
            button(page, "Withdraw").first.dblclick()
            expect(button(page, "Restore")).to_be_visible()
            wait_for(lambda: water() == pytest.approx(before, abs=1e-3), "the old results")

            with page.expect_request(re.compile(r"next-reading\?since")):
                click(page, "Record empty")
            soil.append_reading(folder, time.time())
            expect(outcome).to_have_text("The empty calibration is recorded.")
            click(page, "Record full")
            click(page, "Cancel")
            expect(outcome).to_have_text("Nothing was recorded.")
        finally:
            node.terminate()
    assert station.json(f"nodes/{name}/calibrations")[-1]["source"] == "stream"
