"""Alerts and Home Assistant, from a real station on mosquitto."""

import contextlib
import http.server
import json
import threading
import time

import numpy as np
import pytest
from PIL import Image

from basestation.cli import main
from basestation.simulation.demo.soil import prepare_demo
from basestation.simulation.soak.rig import Mosquitto
from basestation.support.children import free_ports
from tests.processes import Station, run_node, start_node, wait_for
from tests.scenes import time_lapse
from tests.wire import Peer


class Phone(http.server.BaseHTTPRequestHandler):
    """A notification service that refuses its first message."""

    def do_POST(self):
        self.server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200 if len(self.server.posts) > 1 else 503)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def station(tmp_path_factory, mosquitto_program):
    folder, (port,) = tmp_path_factory.mktemp("alerts"), free_ports(1)
    phone = http.server.HTTPServer(("127.0.0.1", 0), Phone)
    phone.posts = []
    threading.Thread(target=phone.serve_forever, daemon=True).start()
    _, soil = prepare_demo(folder / "soil", "soil", time.time() - np.arange(900, 300, -100))
    config = folder / "station.toml"
    config.touch(0o600)
    notify = f'notify = ["json://127.0.0.1:{phone.server_port}/s3cret"]'
    config.write_text(f"workers = 1\n[alerts]\n{notify}\n[home_assistant]\n{soil}")
    (folder / "broker.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    with (
        contextlib.closing(Mosquitto(port, folder / "broker.conf")),
        Station(folder, "--config", config, broker=f"mqtt://127.0.0.1:{port}") as running,
        Peer(running.broker, "sparsefield/alerts") as running.listener,
    ):
        running.folder, running.posts = folder, phone.posts
        yield running
    phone.shutdown()


def told(station):
    alert = json.loads(station.listener.next(60).payload)
    return alert["state"], alert["kind"], alert["message"]


def retained(station):
    with Peer(station.broker, "homeassistant/#", "sparsefield/home-assistant/#") as peer:
        return {each.topic: each.payload for each in iter(lambda: peer.next(0.3), None)}


def test_a_moved_camera_is_told_once_by_each_way_though_it_came_as_a_backlog(station):
    (photos := station.folder / "photos").mkdir()
    for frame, picture in enumerate(time_lapse(22)):
        seen = np.roll(picture, 6 * (12 <= frame < 18), axis=0)
        Image.fromarray(seen).save(photos / f"20260601T{frame:02d}0000Z.png")
    run_node(station.broker, "bed", station.folder / "bed", "--camera", photos, "--bytes", 222)
    message = "bed: its view has moved"
    assert [told(station), told(station)] == [(s, "moved", message) for s in ("fired", "cleared")]
    wait_for(lambda: len(station.posts) == 3, "the notifications")
    assert [post["message"] for post in station.posts[1:]] == [message, f"Over: {message}"]
    assert "s3cret" not in station.log.read_text()


def test_a_covered_lens_fires_and_its_frames_stay_out_of_the_curves(station):
    (photos := station.folder / "covered").mkdir()
    for frame, picture in enumerate(time_lapse(18)):
        seen = np.full_like(picture, (90, 70, 60)) if 10 <= frame < 15 else picture
        Image.fromarray(seen).save(photos / f"20260602T{frame:02d}0000Z.png")
    run_node(station.broker, "bed", station.folder / "bed", "--camera", photos, "--bytes", 222)
    assert [told(station)[:2] for _ in range(2)] == [("fired", "blocked"), ("cleared", "blocked")]
    flags = [each["flags"] for each in json.loads(station.get("/api/nodes/bed/pictures")[1])]
    assert flags == [[]] * 32 + [["blocked"]] * 5 + [[]] * 3


def test_doctor_sends_a_test_notice(station, capsys):
    wait_for(lambda: not station.count("notices"), "the earlier notices")
    assert main(["doctor", "--config", str(station.folder / "station.toml"), "--notify"]) == 0
    assert "took a test notice" in capsys.readouterr().out
    assert station.posts[-1]["title"] == "sparsefield: a test"


def test_a_dead_electrode_fires_and_shows_on_its_node(station):
    path = station.folder / "soil" / "readings.csv"
    head, *lines = path.read_text().splitlines()
    names, rows = head.split(","), [line.split(",") for line in lines]
    for row in rows[3:]:
        row[1:12] = ["0"] * 11  # every pair of the first electrode
    path.write_text("\n".join(map(",".join, [names, *rows])) + "\n")
    run_node(station.broker, "soil", station.folder / "soil-state", "--capacitance", path)
    assert told(station) == ("fired", "electrode", "soil: electrode 1 is dead")
    alerts = json.loads(station.get("/api/nodes/soil")[1])["alerts"]
    assert alerts == {"electrode": "electrode 1 is dead"}


def test_home_assistant_finds_each_entity_and_its_value(station):
    def devices():
        heard.update(retained(station))
        configs = [json.loads(heard[topic]) for topic in heard if topic.endswith("/config")]
        pictures = [topic for topic in heard if topic.endswith("/picture")]
        return len(pictures) == 2 and {config["device"]["name"]: config for config in configs}

    heard = {}
    found = wait_for(devices, "both devices")
    for name, key in (("bed", "cover"), ("soil", "water")):
        config, parts = found[name], found[name]["components"]
        assert config["origin"]["name"] and config["device"]["identifiers"]
        assert [heard[each["topic"]] for each in config["availability"]] == [b"online"] * 2
        assert heard[parts["picture"]["image_topic"]].startswith(b"\x89PNG")
        assert key in parts[key]["value_template"]
        assert 1 < json.loads(heard[parts[key]["state_topic"]])[key] < 100
    ids = [part["unique_id"] for each in found.values() for part in each["components"].values()]
    assert len(set(ids)) == len(ids)


def test_a_silent_node_fires_and_is_unavailable_as_all_are_when_the_station_dies(station):
    def offline(ending):
        return [t for t, said in retained(station).items() if said == b"offline" and ending in t]

    (config := station.folder / "node.toml").write_text("heartbeat_seconds = 1\n")
    options = ("--config", config, "--camera", station.folder / "photos")
    with start_node(station.broker, "bed", station.folder / "bed", *options) as node:
        wait_for(lambda: station.count("nodes WHERE heartbeat LIKE '%every%'"), "a heartbeat")
        node.kill()
    assert told(station) == ("fired", "silent", "bed: it has fallen silent")
    wait_for(lambda: offline("/bed/availability"), "the node to be unavailable")
    station.kill()
    wait_for(lambda: offline("/status"), "the station's will")


def test_a_bad_address_is_refused_without_being_repeated(command, tmp_path):
    (config := tmp_path / "station.toml").write_text('[alerts]\nnotify = ["nosuch://s3cret"]\n')
    web, mqtt = free_ports(2)
    line = (
        "serve",
        "--data",
        tmp_path,
        "--config",
        config,
        "--http-port",
        web,
        "--mqtt-port",
        mqtt,
    )
    assert "chmod" in command("sparsefield", *line, status=1).stderr
    config.chmod(0o600)
    said = command("sparsefield", *line, "--workers", 0, status=1).stderr
    assert "address 1 of alerts.notify" in said and "s3cret" not in said
