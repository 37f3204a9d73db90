"""One real station on its embedded broker, with real nodes."""

import csv
import io
import json

import numpy as np
import psutil
import pytest
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from basestation.data_folder import open_store
from basestation.pictures import Decoder
from basestation.support.children import free_ports
from node.encoder import Encoder
from node.pictures import load_picture
from node.settings import Sensing
from tests.processes import Station, run_node, wait_for, write_pictures
from tests.wire import Sender, envelope_of, packets_of

CONFIG = """
limits.partial_seconds = 0.5
nodes.paper.pictures.method = "engecs"
nodes.patchy.labels = {}
nodes.pachty.labels = {}
"""


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    """The node Beet-ä has sent it the four pictures in `station.pictures`."""
    folder = tmp_path_factory.mktemp("serve")
    (folder / "station.toml").write_text(CONFIG)
    with Station(folder, "--config", folder / "station.toml", "--workers", 1) as station:
        station.pictures = folder / "in"
        for first in (0, 2):
            write_pictures(station.pictures, 2, first)
            camera = ("--camera", station.pictures, "--no-changes")
            run_node(station.broker, "Beet-ä", folder / "state", *camera)
        settle(station)
        yield station
    assert station.process.returncode == 0
    assert "Traceback" not in station.log.read_text()


def settle(station):
    wait_for(lambda: not station.count("frames WHERE state = 0"), "the frames to be solved")


def dump(command, data, out, node="Beet-ä"):
    command("sparsefield", "dump", "--data", data, "--out", out, "--node", node)
    with (out / node / "pictures.csv").open() as file:
        rows = list(csv.DictReader(file))
    return [np.asarray(Image.open(path)) for path in sorted((out / node).glob("*.png"))], rows


def test_the_dump_has_what_the_decoder_gives_for_each_picture_in_order(station, command, tmp_path):
    pictures, rows = dump(command, station.data, tmp_path)
    encoder, decoder, scene = Encoder(Sensing()), Decoder(), None
    for frame, path in enumerate(sorted(station.pictures.iterdir())):
        result = decoder.decode(encoder.encode(load_picture(path), frame), scene=scene)
        scene = result.scene
        assert np.abs(result.picture.astype(int) - pictures[frame]).max() <= 2
    assert [(row["sequence"], row["arrived"]) for row in rows] == [(s, "1.0") for s in "0123"]
    status, png = station.get("/api/nodes/Beet-%C3%A4/latest.png")
    assert status == 200 and np.array_equal(Image.open(io.BytesIO(png)), pictures[-1])


def test_a_node_can_have_its_own_method_and_a_partial_frame_closes(station, command, tmp_path):
    with Sender(station.broker, "paper") as node:
        node.deliver(envelope_of(0, packets_of(0)[:1]))
    settle(station)
    (row,) = dump(command, station.data, tmp_path, "paper")[1]
    assert (row["method"], float(row["arrived"])) == ("engecs", 1 / len(packets_of(0)))


def test_the_page_health_and_metrics_are_served(station):
    assert b"<title>sparsefield" in station.get("/")[1]
    assert "Beet-ä" in station.get("/api/nodes")[1].decode()
    assert json.loads(station.get("/healthz")[1]) == {"ok": True, "problems": []}
    families = {
        f.name: f for f in text_string_to_metric_families(station.get("/metrics")[1].decode())
    }
    frames = {
        each.labels["node"]: each.value for each in families["sparsefield_node_frames"].samples
    }
    assert frames["Beet-ä"] == 4
    assert station.get("/api/nodes/nobody/latest.png")[0] == 404
    assert station.get("/", {"Host": "rebound.invalid"})[0] == 403


def test_it_listens_on_loopback_only(station):
    parent = psutil.Process(station.process.pid)
    sockets = [each for p in (parent, *parent.children()) for each in p.net_connections()]
    assert {tuple(each.laddr) for each in sockets if each.status == "LISTEN"} == {
        ("127.0.0.1", station.http_port),
        ("127.0.0.1", station.mqtt_port),
    }


def test_status_shows_gaps_heartbeats_and_what_was_set_aside(station, command):
    with Sender(station.broker, "patchy") as node:
        node.publish("sparsefield/patchy/heartbeat", b'{"voltage": 3.7, "thinned": 4}')
        node.publish("sparsefield/<b> c/frame", envelope_of(0).to_bytes())
        node.deliver(*map(envelope_of, (0, 2, 6)), envelope_of(7, [b"rubbish"]))
    text = command("sparsefield", "status", "--data", station.data).stdout
    for part in ("gaps at frames 1, 3-5", "3.7", "4 frames were thinned", "no valid node name"):
        assert part in text
    assert "patchy: 1 packets set aside" in text
    assert "pachty: it is in the settings" in text and "patchy: it is in" not in text


def test_a_taken_folder_or_port_is_refused(station, command, tmp_path):
    web, broker = free_ports(2)
    for data, http_port, mqtt_port, cause in [
        (station.data, web, broker, "in use by another station"),
        (tmp_path, station.http_port, broker, "--http-port"),
        (tmp_path, web, station.mqtt_port, "--mqtt-port"),
    ]:
        ports = ("--http-port", http_port, "--mqtt-port", mqtt_port, "--workers", 0)
        assert cause in command("sparsefield", "serve", "--data", data, *ports, status=1).stderr


def test_a_live_backup_rebuilds_to_the_same_pictures(station, command, tmp_path):
    copy = tmp_path / "copy"
    command("sparsefield", "backup", "--data", station.data, "--out", copy)
    before = dump(command, copy, tmp_path / "before")[0]
    with open_store(copy) as db:
        db.execute("DELETE FROM pictures")
    done = command("sparsefield", "rebuild", "--data", copy, "--node", "Beet-ä")
    assert "4 frames are rebuilt" in done.stdout
    after = dump(command, copy, tmp_path / "after")[0]
    assert len(after) == 4 and np.abs(np.subtract(before, after, dtype=int)).max() <= 2


def test_a_backup_never_overwrites_more_than_it_holds(station, command, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    command("sparsefield", "backup", "--data", station.data, "--out", old)
    with Sender(station.broker, "later") as node:
        node.deliver(envelope_of(0))
    command("sparsefield", "backup", "--data", station.data, "--out", new)
    assert (
        "later state"
        in command("sparsefield", "backup", "--data", old, "--out", new, status=1).stderr
    )
    command("sparsefield", "backup", "--data", new, "--out", old)


def test_a_running_station_does_the_rebuilding_itself(station, command):
    station.query("DELETE FROM pictures WHERE frame_id <= 4")
    done = command("sparsefield", "rebuild", "--data", station.data, "--node", "Beet-ä")
    assert "running station will rebuild 4 frames" in done.stdout
    settle(station)
    assert station.count("pictures WHERE frame_id <= 4") == 4


def test_doctor_finds_that_tensorflow_gives_the_cpus_picture(station, command):
    lines = command("sparsefield", "doctor", "--data", station.data).stdout
    for line in ("ok      store", "ok      pictures", "ok      TensorFlow"):
        assert line in lines
