"""Settings and close-ups, with a real station and real nodes."""

import base64
import contextlib
import http.server
import io
import json
import threading
import time
import urllib.error
import urllib.request

import numpy as np
import pytest
from PIL import Image

from basestation import cli
from basestation.pictures.quality import psnr
from basestation.store.alerts import Incidents, Trouble
from basestation.store.nodes import node_id
from node.crop import measure
from tests.processes import Station, end_program, run_node, start_node, wait_for
from tests.scenes import pattern

SETTINGS = """
timezone = "UTC"
alerts = {{ notify = ["json://127.0.0.1:{}/"], attach_close_ups = true, close_ups_a_day = 1 }}
nodes.diary.pictures.daily_close_up = 1000
"""
GRUB = (0.6, 0.4, 0.1, 0.1)


def photograph(folder, hour):
    """With a striped grub that is far too fine for a frame."""
    pixels = np.array(Image.fromarray(pattern((100, 75))).resize((400, 300)))
    pixels[125:145, 245:275] = (np.arange(30) // 2 % 2 * 200 + hour)[:, None]
    folder.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(folder / f"20260601T{hour:02d}0000Z.png")
    return pixels


class Site(Station):
    def call(self, method, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}api/{path}", data, method=method)
        request.add_header("Content-Type", "application/json")
        try:
            with urllib.request.urlopen(request) as response:
                return json.loads(response.read() or "null")
        except urllib.error.HTTPError as error:
            return error.code, json.loads(error.read())["detail"]

    def command(self, name, node, *more):
        """In this process, which saves starting one. Returns the status and all that it said."""
        line, said = [name, "--data", self.data, "--node", node, *more], io.StringIO()
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            return cli.main(list(map(str, line))), said.getvalue()

    def wait_for_pictures(self, node, count):
        rows = "pictures JOIN frames f ON f.id = frame_id JOIN nodes n ON n.id = node_id"
        wait_for(lambda: self.count(f"{rows} WHERE name = '{node}'") >= count, "pictures")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, posts = tmp_path_factory.mktemp("orders"), []

    class Hook(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    hook = http.server.HTTPServer(("127.0.0.1", 0), Hook)
    threading.Thread(target=hook.serve_forever, daemon=True).start()
    (file := folder / "station.toml").write_text(SETTINGS.format(hook.server_port))
    file.chmod(0o600)
    with hook, Site(folder, "--workers", 1, "--config", file) as running:
        running.posts = posts
        yield running
    assert "trying again" not in running.log.read_text() and not running.count("rejects")


def test_a_running_camera_takes_settings_and_sends_a_close_up(site, tmp_path):
    pixels = photograph(tmp_path / "in", 9)
    camera = ("--camera", tmp_path / "in/20260601T090000Z.png", "--bytes", 222, "--no-changes")
    camera += ("--size", "64x48")
    node = start_node(site.broker, "live", tmp_path / "state", *camera, "--every", 3600)
    try:
        site.wait_for_pictures("live", 1)
        wish = ("--box", "0.6,0.4,0.1,0.1", "--bytes", 900, "--wait", 60)
        status, said = site.command("close-up", "live", *wish, "--out", tmp_path / "grub.png")
        assert status == 0, said
        assert psnr(pixels[120:150, 240:280], np.asarray(Image.open(tmp_path / "grub.png"))) > 32

        values = ("camera.every=1", "camera.regions.left=[0, 0, 0.5, 1]", "camera.sensing.bytes=99")
        assert site.command("set", "live", *values, "--wait", 60)[0] == 0
        site.wait_for_pictures("live", 2)
        assert site.command("set", "live", "camera.every=", "--wait", 60)[0] == 0
        wait_for(lambda: len(site.call("GET", "nodes/live/settings")["from_station"]) == 2, "word")
    finally:
        end_program(node)
    assert site.call("GET", "nodes/live/settings")["in_force"]["camera.every"] == 3600
    assert site.call("GET", "nodes/live/curve?region=left&measured_on=original")["time"]
    assert site.query("SELECT bytes FROM frames ORDER BY id LIMIT 2") == [(222,), (99,)]

    (kept,) = site.call("GET", "nodes/live/close-ups")
    _, avif = site.get(f"/api/nodes/live/close-ups/{kept['id']}.avif")
    assert len(avif) == kept["bytes"] <= 900 and kept["box"] == pytest.approx(GRUB)
    assert site.command("dump", "live", "--out", tmp_path / "dump")[0] == 0
    assert [path.read_bytes() for path in tmp_path.glob("dump/live/close-ups/*.avif")] == [avif]


def test_a_sleeping_board_is_served_when_it_wakes_and_shows_nothing_outside_its_crop(
    site, tmp_path
):
    noise = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
    for hour in (8, 11):
        photograph(tmp_path / "in", hour)
    Image.fromarray(noise).save(tmp_path / "in/20260601T120000Z.png")
    camera = ("--camera", tmp_path / "in", "--bytes", 222, "--size", "40x60")
    camera += ("--crop", "0.5,0,0.5,1")
    run_node(site.broker, "sleepy", tmp_path / "state", *camera)
    site.wait_for_pictures("sleepy", 3)
    next(tmp_path.glob("state/originals/*T110000Z*")).unlink()

    status, said = site.command("close-up", "sleepy", "--bytes", 500, "--wait", 0.1)
    assert status == 1 and "stays open" in said
    (unwanted,) = site.call("GET", "nodes/sleepy/close-ups")
    site.call("DELETE", f"nodes/sleepy/close-ups/{unwanted['id']}")
    site.command("close-up", "sleepy", "--at", "2026-06-01T10:45Z", "--bytes", 15_000)
    site.call("PATCH", "nodes/sleepy/settings", {"camera.crop": [0.4, 0, 0.5, 1]})
    site.call("PATCH", "settings?node=sleepy", {"camera.hours": "06:00-20:00"})
    site.stop()
    site.start()
    site.wait_until_ready()
    run_node(site.broker, "sleepy", tmp_path / "state", *camera)

    got, cancelled = site.call("GET", "nodes/sleepy/close-ups")
    assert (got["state"], cancelled["state"]) == ("done", "cancelled")
    assert got["missed_by"] == 3600 and got["bytes"] > 8192 and got["width"] == 200
    settings = site.call("GET", "nodes/sleepy/settings")
    assert settings["from_station"] == ["camera.hours"] and settings["sleeps"]
    assert "inside the crop in the node's own file" in settings["asked"][1]["problem"]
    assert not list(tmp_path.glob("state/errands/*.result"))


def test_the_station_asks_for_the_days_photograph_and_for_an_alerts(site, tmp_path):
    for hour in (7, 11, 15):
        photograph(tmp_path / "in", hour)
    camera = ("--camera", tmp_path / "in", "--bytes", 222, "--no-changes", "--every", 0)
    node = start_node(site.broker, "diary", tmp_path / "state", *camera)
    try:
        site.wait_for_pictures("diary", 3)
        with site.store() as db:
            for kind in ("moved", "fall"):
                troubles = {node_id(db, "diary"): [Trouble(kind, "so it is", time.time() + 1e6)]}
                Incidents(db, lambda *_: None).fire(troubles)
        post = wait_for(lambda: [each for each in site.posts if each["attachments"]], "a notice")[0]
        listed = lambda: site.call("GET", "nodes/diary/close-ups")  # noqa: E731
        wait_for(lambda: [each["state"] for each in listed()] == ["done"] * 2, "two photographs")
    finally:
        end_program(node)
    hours = {each["cause"]: time.gmtime(each["captured"]).tm_hour for each in listed()}
    assert hours == {"daily": 11, "alert": 15}
    attached = Image.open(io.BytesIO(base64.b64decode(post["attachments"][0]["base64"])))
    assert (attached.format, attached.size) == ("JPEG", (400, 300))


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("camera.command=reboot", "cannot be set from a station"),
        ("broker.url=mqtt://elsewhere", "cannot be set from a station"),
        ("camera.remote=true", "cannot be set from a station"),
        ("camera.regions.left=mask.tif", "A mask is a file"),
        ("camera.every=1e9", "must be from"),
        ("camera.every=nan", "a number of seconds"),
        ("camera.hours=6", "must be a span"),
        ("camera.sensing.size=9000x9000", "a picture has"),
        ("every", "write KEY=VALUE"),
    ],
)
def test_what_may_not_be_set_is_refused_at_the_station(site, setting, reason):
    with site.store() as db:
        db.execute(
            "INSERT OR IGNORE INTO nodes (name, last_seen) VALUES ('old', ?)", (time.time(),)
        )
    status, said = site.command("set", "old", setting)
    assert status == 1 and reason in said
    assert "has not said that it takes" in site.command("set", "old", "camera.every=5")[1]


def test_a_drawn_region_is_measured_by_the_node_back_through_its_card(site, tmp_path):
    (tmp_path / "in").mkdir()
    random, truth = np.random.default_rng(0), []

    def grass(hour):
        """Blades of one pixel, which no reconstruction shows."""
        blades = random.random((120, 200, 1)) < np.linspace(0, hour / 20, 200)[:, None]
        image = Image.fromarray(np.where(blades, [70, 150, 60], [150, 120, 100]).astype(np.uint8))
        image.save(tmp_path / f"in/20260601T{hour:02d}0000Z.png")
        truth.append(measure(image, (0.5, 0, 0.3, 0.5)).cover)

    def wake():
        camera = ("--camera", tmp_path / "in", "--bytes", 222, "--no-changes")
        run_node(site.broker, "lawn", tmp_path / "state", *camera)

    for hour in (9, 10, 11):
        grass(hour)
    wake()
    site.wait_for_pictures("lawn", 3)
    # Its pictures are the middle square of its view.
    site.call("POST", "nodes/lawn/regions", {"name": "patch", "box": [0.5, 0, 0.5, 0.5]})
    curve = lambda: site.call("GET", "nodes/lawn/curve?region=patch")  # noqa: E731
    rough = wait_for(lambda: len(curve()["time"]) == 3 and curve(), "the estimates")
    assert 2 < np.abs(np.subtract(rough["cover_percent"], truth)).mean() < 2 * rough["cover_doubt"]
    wake()
    assert curve()["cover_percent"] == pytest.approx(truth, abs=0.2) and all(curve()["rcc"])
    grass(12)
    wake()
    site.wait_for_pictures("lawn", 4)
    assert site.command("rebuild", "lawn")[0] == 0
    wait_for(lambda: not site.queued(), "the rebuild")
    assert curve()["cover_percent"] == pytest.approx(truth, abs=0.2)
    assert curve()["cover_doubt"] is None and site.count("frames") == site.count("pictures")

    site.call("DELETE", "nodes/lawn/regions?name=patch")
    wake()
    assert not site.call("GET", "nodes/lawn/settings")["from_station"]
