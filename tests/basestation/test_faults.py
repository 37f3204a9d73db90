"""What goes wrong in a season, done to a real station."""

import base64
import resource
import shutil
import time

import psutil
import pytest

from basestation.pictures.model import SHIPPED
from basestation.simulation.soak.rig import rig
from node.protocol.answers import read_answer
from tests.processes import Station, wait_for
from tests.wire import Sender, envelope_of

SOLVED = "frames WHERE state = 1"


def configured(folder, text):
    (folder / "station.toml").touch(0o600)
    (folder / "station.toml").write_text(text)
    return "--config", folder / "station.toml"


def test_a_hung_worker_is_replaced_and_nothing_outlives_a_killed_station(tmp_path):
    options = configured(tmp_path, "[limits]\nsolve_seconds = 6")
    with rig(tmp_path, "embedded", "--workers", 1, *options) as site:
        station = site.station
        with Sender(station.broker, "cam") as node:
            node.deliver(envelope_of(0))
            wait_for(lambda: station.frames() == 1 and not station.queued(), "the first picture")
            hung = site.worker()
            hung.suspend()
            node.deliver(envelope_of(1))
        wait_for(lambda: station.frames() == 2 and not station.queued(), "the second picture")
        assert not hung.is_running() and "gave no answer" in station.log.read_text()
        children = psutil.Process(station.process.pid).children()
        station.kill()
        wait_for(lambda: not any(map(is_alive, children)), "the children to die", 30)
        assert len(children) >= 2


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_disk_that_takes_no_more_stops_confirmations_until_it_does(tmp_path):
    with Station(tmp_path, "--workers", 0) as station, Sender(station.broker, "cam") as node:
        node.deliver(envelope_of(0))
        process, unlimited = psutil.Process(station.process.pid), resource.RLIM_INFINITY
        written = (station.data / "station.db-wal").stat().st_size
        process.rlimit(resource.RLIMIT_FSIZE, (written, unlimited))
        node.send(envelope_of(1))
        wait_for(lambda: station.get("/healthz")[0] == 503, "the fault to show")
        assert b"Nothing is confirmed" in station.get("/healthz")[1]
        assert node.next(1.5) is None and station.count("frames") == 1
        process.rlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert read_answer(node.next().payload).receipts == [envelope_of(1).receipt]
        station.wait_until_ready()
        assert station.count("frames") == 2


def test_frames_wait_for_a_missing_model_and_old_ones_go_if_asked(tmp_path):
    (tmp_path / "model").mkdir()
    options = configured(tmp_path, '[pictures]\nmodel = "model"\n[retention]\ndays = 1')
    with Station(tmp_path, "--workers", 1, *options) as station:
        with Sender(station.broker, "cam") as node:
            node.deliver(envelope_of(0), envelope_of(1))
        wait_for(lambda: station.count("nodes WHERE problem LIKE '%model%'"), "the reason")
        shutil.copytree(SHIPPED, tmp_path / "model", dirs_exist_ok=True)
        wait_for(lambda: station.count(SOLVED) == 2, "the pictures")
        # As if it had come a day before the station's first era.
        station.query("UPDATE eras SET start = ? WHERE id = 0", now := time.time())
        station.query("UPDATE frames SET era = 0, received = ? WHERE sequence = 0", now - 90000)
        wait_for(lambda: station.query("SELECT frame_id FROM pictures") == [(2,)], "retention")
        wait_for(lambda: "retention deleted 1 frames of cam" in station.log.read_text(), "its log")


def test_what_is_put_off_for_load_is_not_confirmed(tmp_path):
    options = configured(tmp_path, "[limits]\nmessages_a_second = 0.01")
    with Station(tmp_path, "--workers", 0, *options) as station:
        with Sender(station.broker, "cam") as node:
            node.deliver(envelope_of(0))
            node.send(envelope_of(1))
            wait_for(lambda: station.metric('sparsefield_messages_total{outcome="put_off"}'), "it")
            assert node.next(0.5) is None
        assert station.count("frames") == 1


def test_with_a_password_every_path_needs_it(tmp_path):
    def login(password):
        return {"Authorization": "Basic " + base64.b64encode(f"me:{password}".encode()).decode()}

    station = Station(
        tmp_path, "--workers", 0, *configured(tmp_path, '[http]\npassword = "grüne Bohne"')
    )
    station.headers = login("grüne Bohne")
    with station:
        for path in ("/", "/healthz", "/metrics", "/api/nodes/cam/latest.png", "/openapi.json"):
            assert station.get(path, {})[0] == 401
        assert station.get("/", login("wrong"))[0] == 401
        assert station.get("/", {"Authorization": "Basic é"})[0] == 401
        assert station.get("/")[0] == 200
    assert "Bohne" not in station.log.read_text()


@pytest.mark.parametrize(
    ("trial", "broker", "shows"),
    [
        ("faults", "embedded", "frames 80, lost 0, stored twice 0, unsolved 0, kills 3, cuts 1"),
        ("faults", "mosquitto", "frames 80, lost 0, stored twice 0, unsolved 0, kills 3, cuts 1"),
        ("scale", "embedded", "frames 1000, lost 0, stored twice 0"),
        ("malformed", "mosquitto", "lost 0, stored twice 0, unsolved 0, set aside 2000, crashes 0"),
    ],
)
def test_the_short_soak_loses_nothing(command, request, trial, broker, shows):
    if broker == "mosquitto":
        request.getfixturevalue("mosquitto_program")
    assert shows in command("sparsefield", "soak", "--trial", trial, "--broker", broker).stdout
