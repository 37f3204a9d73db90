"""The configuration that broker-config and enrol write, run on mosquitto."""

import contextlib
import dataclasses
import datetime
import getpass
import signal
import stat
import tomllib
import types
from pathlib import Path

import pytest
from cryptography import x509

from basestation.broker import certificates
from basestation.broker.mosquitto import configuration
from basestation.broker.options import DEFAULT_FOLDER, DEFAULT_PERSISTENCE
from basestation.simulation.soak.rig import Mosquitto
from basestation.support.children import free_ports
from node.mqtt.link import BrokerSettings
from tests.processes import Station, wait_for, write_pictures
from tests.wire import Peer


@pytest.fixture(scope="module")
def site(tmp_path_factory, command, mosquitto_program):
    """Nodes a and b are under the usual topic, and c under north/field."""
    top = tmp_path_factory.mktemp("site")
    folder, (port,) = top / "broker files", free_ports(1)
    where = ("--host", "127.0.0.1", "--listen", "127.0.0.1", "--port", port)
    own = ("--user", getpass.getuser(), "--persistence", top / "queue")
    command("sparsefield", "broker-config", "--dir", folder, *where, *own)
    command("sparsefield", "enrol", "--dir", folder, "a", "b", "leaver")
    command("sparsefield", "enrol", "--dir", folder, "c", "--topic", "north/field")
    # Run again, it must keep the nodes' trust and logins, and the place of the queue.
    command("sparsefield", "broker-config", "--dir", folder, *where, *own[:2])
    assert f"persistence_location {top}/queue/" in (folder / "mosquitto.conf").read_text()
    with contextlib.closing(Mosquitto(port, folder / "mosquitto.conf")) as broker:
        yield types.SimpleNamespace(folder=folder, broker=broker, url=f"mqtts://127.0.0.1:{port}")


def login(site, file):
    return BrokerSettings(**tomllib.loads((site.folder / f"{file}.toml").read_text())["broker"])


def refusal(settings):
    link = Peer(settings, "sparsefield/ready").link
    link.start()
    with contextlib.closing(link):
        wait_for(lambda: link.problem or link.ready, "an answer")
        return link.problem


def station_of(site, folder, file):
    return Station(folder, "--config", site.folder / file, "--workers", 0, broker=site.url)


def send(command, site, folder, node, *options):
    config = ("--config", site.folder / "nodes" / f"{node}.toml", "--state", folder / node)
    camera = ("--camera", write_pictures(folder / f"{node}-in", 3), "--once")
    return command("sparsefield-node", "run", *config, *camera, *options, timeout=120).stderr


def test_a_listener_hears_alerts_and_a_node_does_not(site, command):
    command("sparsefield", "enrol", "--dir", site.folder, "--listener", "phone")
    site.broker.process.send_signal(signal.SIGHUP)
    wait_for(lambda: not refusal(login(site, "nodes/phone")), "the new login")
    with (
        Peer(login(site, "nodes/phone"), "sparsefield/#") as phone,
        Peer(login(site, "nodes/a"), "sparsefield/alerts") as node,
        Peer(login(site, "station"), "sparsefield/ready") as station,
    ):
        node.publish("sparsefield/a/heartbeat", b"{}")
        node.publish("sparsefield/alerts", b"false")
        station.publish("sparsefield/alerts", b"true")
        assert phone.next().payload == b"true" and node.next(0.3) is None


def test_two_stations_split_the_nodes_of_one_broker(site, command, tmp_path):
    with (
        station_of(site, tmp_path / "one", "station.toml") as one,
        station_of(site, tmp_path / "two", "station@north+field.toml") as two,
    ):
        logs = send(command, site, tmp_path, "a") + send(command, site, tmp_path, "c")
        assert one.query("SELECT name, frames FROM nodes") == [("a", 3)]
        assert two.query("SELECT name, frames FROM nodes") == [("c", 3)]
    logs += one.log.read_text()
    assert not any(login(site, file).password in logs for file in ("station", "nodes/a"))


def test_unconfirmed_frames_outlast_a_stopped_station_and_a_broker_restart(site, command, tmp_path):
    with (station := station_of(site, tmp_path, "station.toml")):
        pass
    send(command, site, tmp_path, "b", "--no-confirm")
    site.broker.close()
    site.broker.start()
    with station:
        wait_for(lambda: station.count("frames") == 3, "the broker's queue")
    assert station.query("SELECT sequence FROM frames") == [(0,), (1,), (2,)]


def test_a_nodes_login_reaches_its_own_topics_alone(site):
    with Peer(login(site, "station"), "#") as station, Peer(login(site, "nodes/a"), "#") as node:
        for topic in ("b/frame", "b/confirm", "a/confirm", "ready", "a/frame"):
            node.publish(f"sparsefield/{topic}", b"")
        assert station.next().topic == "sparsefield/a/frame"
        for topic in ("b/confirm", "a/confirm"):
            station.publish(f"sparsefield/{topic}", b"")
        assert node.next().topic == "sparsefield/a/confirm"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"password": "guess"}, "Not authorized"),
        ({"username": None, "password": None}, "Not authorized"),
        ({"ca": None}, "CERTIFICATE_VERIFY_FAILED"),
        ({"ca": certificates.new_authority().certificate}, "CERTIFICATE_VERIFY_FAILED"),
    ],
    ids=["wrong password", "no login", "public authorities", "another site's authority"],
)
def test_strangers_are_refused_and_told_why(site, change, cause):
    assert cause in refusal(dataclasses.replace(login(site, "nodes/a"), **change))


def test_a_certificate_for_another_host_is_refused(site):
    pem = {name: site.folder / name for name in ("ca.crt", "ca.key", "server.crt", "server.key")}
    authority = certificates.Pair(pem["ca.crt"].read_text(), pem["ca.key"].read_text())
    right = pem["server.crt"].read_text(), pem["server.key"].read_text()
    for pair, refused in [(certificates.issue(authority, ["other.invalid"]), True), (right, False)]:
        pem["server.crt"].write_text(pair[0])
        pem["server.key"].write_text(pair[1])
        site.broker.close()
        site.broker.start()
        assert ("mismatch" in (refusal(login(site, "nodes/a")) or "")) == refused


def test_a_revoked_node_is_cut_off(site, command):
    settings = login(site, "nodes/leaver")
    with Peer(settings, "sparsefield/ready") as node:
        command("sparsefield", "revoke", "--dir", site.folder, "leaver")
        site.broker.process.send_signal(signal.SIGHUP)
        wait_for(lambda: not node.link.ready, "the node to be cut off", 30)
    assert "Not authorized" in refusal(settings)


@pytest.mark.parametrize(("name", "cause"), [("a", "--replace"), ("x\nuser b", "a name is")])
def test_a_bad_enrolment_changes_nothing(site, command, name, cause):
    before = (site.folder / "passwords").read_text()
    assert (
        cause in command("sparsefield", "enrol", "--dir", site.folder, "new", name, status=1).stderr
    )
    assert (site.folder / "passwords").read_text() == before
    assert not (site.folder / "nodes" / "new.toml").exists()


def test_others_can_read_no_secret(site):
    files = [path for path in site.folder.rglob("*") if path.is_file() and path.stat().st_size]
    public = {path.name for path in files if path.stat().st_mode & (stat.S_IROTH | stat.S_IRGRP)}
    assert public == {"ca.crt", "server.crt", "mosquitto.conf"}


def test_a_board_that_boots_in_1970_finds_the_certificates_valid(site):
    for name in ("ca.crt", "server.crt"):
        certificate = x509.load_pem_x509_certificate((site.folder / name).read_bytes())
        assert certificate.not_valid_before_utc <= datetime.datetime.fromtimestamp(0, datetime.UTC)


def test_the_example_in_deploy_is_what_the_command_writes():
    folders = DEFAULT_FOLDER, DEFAULT_PERSISTENCE
    example = Path(__file__).parents[2] / "deploy" / "mosquitto.conf"
    assert example.read_text() == configuration(folders[0], 8883, None, folders[1], "mosquitto")
