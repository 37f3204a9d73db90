"""The JSON API and the page, on a store of 10-minute frames."""

import json
import shutil
import time
import urllib.request

from basestation.data_folder import open_store
from basestation.simulation.local_station import LocalStation, wait_for
from basestation.store import judging
from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.python import peak_megabytes
from benchmarks.interfaces.season import write_season
from benchmarks.tables import heading, show

_CAMERA, _BACKLOG = "nodes/bed-1", 2000
_REQUESTS = {
    "all nodes at a glance": "nodes",
    "the latest picture": f"{_CAMERA}/latest.png",
    "a season's time-lapse, listed": f"{_CAMERA}/pictures",
    "a season's curve": f"{_CAMERA}/curve",
    "one camera's readings, CSV": "crop.csv?node=bed-1",
    "all cameras' days, CSV": "crop-daily.csv",
    "all cameras' readings, CSV": "crop.csv",
    "all cameras compared, with their turning points": "trial",
    "one camera's pictures, ZIP": f"{_CAMERA}/pictures.zip",
    "a video of 1,000 pictures": f"{_CAMERA}/timelapse.mp4",
}
_PAGES = {
    "the page in Chromium: all nodes": ("", ".card img"),
    "the page in Chromium: a camera's charts": (f"#/{_CAMERA}", ".chart .curve"),
}


def milliseconds(action, *arguments) -> int:
    """The quickest of three, or of as many as fit in three seconds."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 3:
        started = time.perf_counter()
        action(*arguments)
        times.append(time.perf_counter() - started)
    return round(1000 * min(times))


def fetch(request: str | urllib.request.Request) -> None:
    with urllib.request.urlopen(request) as response:
        while response.read(1 << 20):
            pass


def draw_region(station: LocalStation) -> None:
    path = f"api/{_CAMERA}/regions"
    body = json.dumps({"name": str(time.time()), "box": [0, 0, 0.5, 0.5]}).encode()
    fetch(urllib.request.Request(station.url + path, body, {"Content-Type": "application/json"}))
    wait_for(lambda: b"true" not in station.get(f"/{path}")[1], "the old pictures", 900)


def judge_backlog(station: LocalStation) -> None:
    with open_store(station.data) as db:
        db.execute(
            "UPDATE frames SET unjudged = 1 WHERE id IN"
            " (SELECT id FROM frames WHERE node_id = 1 ORDER BY captured DESC LIMIT ?)",
            (_BACKLOG,),
        )
        wait_for(lambda: not judging.waiting(db), "the alerts", 900)


def in_chromium(station: LocalStation) -> dict[str, int]:
    from playwright.sync_api import sync_playwright

    def visit(address: str, selector: str) -> None:
        page.goto("about:blank")
        page.goto(station.url + address)
        page.wait_for_selector(selector, state="attached")

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        return {title: milliseconds(visit, *where) for title, where in _PAGES.items()}


def run(inputs: Inputs) -> None:
    columns = {}
    for nodes, days in inputs.sizes((10, 36), (100, 365)):
        station = LocalStation(inputs.new_folder(), "--workers", 0)
        write_season(station.data, nodes, days, next(inputs.photos(1).iterdir()))
        with station:
            column = in_chromium(station) if shutil.which("chromium") else {}
            for title, path in _REQUESTS.items():
                column[title] = milliseconds(fetch, f"{station.url}api/{path}")
            column[f"{_BACKLOG:,} frames judged for alerts"] = milliseconds(judge_backlog, station)
            column["a new region, back through the season"] = milliseconds(draw_region, station)
            column["the station's peak MB"] = peak_megabytes(station.process.pid)
        shutil.rmtree(station.data)
        columns[f"{nodes} cameras, {days} days"] = column
    heading("HTTP, ms", columns)
    for title in column:
        show(title, [f"{each[title]:,}" for each in columns.values()])
