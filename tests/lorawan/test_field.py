"""Real nodes, a real station and a real broker. The tests play the modem and the network."""

import base64
import contextlib
import itertools
import json
import tomllib
from pathlib import Path

import pytest
from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from PIL import Image

from basestation.kinds.pictures.orders.asking import ask_for_settings
from basestation.simulation.soak.rig import Mosquitto
from basestation.store.nodes import node_id
from basestation.support.children import free_ports
from node.packet import parse
from node.protocol.airtime import REGIONS
from node.protocol.heartbeat import Heartbeat
from node.protocol.radio_notes import HEARTBEAT_PORT, write_heartbeat
from node.protocol.radio_tags import BARE_PORT, PICTURE_PORT, Tag
from tests.lorawan.messages import EUI, chirpstack, things_stack
from tests.lorawan.modem import KEY
from tests.processes import Station, run_node, wait_for, write_pictures
from tests.scenes import pattern
from tests.wire import Peer, Sender, envelope_of, packets_of

SHIPPED = Path(__file__).parents[2] / "deploy" / "chirpstack"


@pytest.fixture
def network(mosquitto_program, tmp_path):
    """The network server's broker, with the shipped settings."""
    (port,) = free_ports(1)
    own = f"user root\nlistener {port} 127.0.0.1\nallow_anonymous true\n"
    own += f"persistence_location {tmp_path}/\n"
    (file := tmp_path / "mosquitto.conf").write_text(own + (SHIPPED / "mosquitto.conf").read_text())
    with contextlib.closing(Mosquitto(port, file)) as broker, Peer(broker.url, "none") as server:
        server.broker = broker
        yield server


@pytest.fixture
def station(network, tmp_path):
    tables = [
        f'[[lorawan]]\nnetwork = "{name}"\nurl = "{network.broker.url}"\n'
        f'devices = {{ {EUI.upper()} = "bed-1" }}\n'
        for name in ("chirpstack", "things-stack")
    ]
    (file := tmp_path / "station.toml").write_text("".join(tables))
    return lambda *options: Station(tmp_path / "station", "--config", file, *options)


def node_file(tmp_path, radio, more=""):
    file = tmp_path / "node.toml"
    file.write_text(f'id = "bed-1"\nstate = "state"\n[radio]\njitter = 0\n{radio}\n{more}')
    file.chmod(0o600)
    return file


def test_a_camera_reaches_the_page_through_modem_and_chirpstack(
    network, station, modem, command, tmp_path
):
    counter = itertools.count()
    modem.on_uplink = lambda *uplink: network.publish(*chirpstack(*uplink, next(counter)))
    radio = f'region = "US915"\nmodem = "{modem.path}"\napp_key = "{KEY}"'
    file = node_file(tmp_path, radio, "[camera.regions]\nleft = [0, 0, 0.5, 1]")
    camera = ("--camera", write_pictures(tmp_path / "in", 3), "--bytes", 222)
    with station("--workers", 1) as running:
        done = command("sparsefield-node", "run", "--config", file, "--once", *camera)
        wait_for(lambda: running.count("pictures") == 3 and running.count("rosters"), "pictures")
        wait_for(lambda: running.count("nodes WHERE heartbeat NOT NULL"), "the heartbeat")
        assert running.get("/api/nodes/bed-1/latest.png")[0] == 200
        assert running.query("SELECT name FROM rosters") == [("left",)]
        ((airtime,),) = running.query("SELECT sum(airtime) FROM traffic")
    assert [len(payload) for port, payload in modem.uplinks if port == PICTURE_PORT] == [
        53,
        222,
        222,
    ]
    rate = REGIONS["US915"].rates[3]
    assert airtime == pytest.approx(sum(rate.airtime(len(each)) for _, each in modem.uplinks))
    assert KEY not in done.stderr.upper() + (tmp_path / "state" / "radio.json").read_text()


def test_a_setting_goes_through_the_things_stack_and_the_modem(
    network, station, modem, command, tmp_path
):
    counter, topic = itertools.count(), "v3/field@ttn/devices/bed-7/down/push"
    modem.on_uplink = lambda *uplink: network.publish(*things_stack(*uplink, next(counter)))
    radio = f'region = "US915"\nmodem = "{modem.path}"\napp_key = "{KEY}"'
    camera = ("--camera", write_pictures(tmp_path / "in", 1) / "0000.png", "--no-changes")
    wake = ("sparsefield-node", "run", "--config", node_file(tmp_path, radio), "--once", *camera)
    with station("--workers", 0) as running, Peer(network.broker.url, topic) as server:

        def queue_next():
            (item,) = json.loads(server.next().payload)["downlinks"]
            modem.downlinks.append((item["f_port"], base64.b64decode(item["frm_payload"])))

        command(*wake)
        queue_next()
        with running.store() as db:
            ask_for_settings(db, [node_id(db, "bed-7")], {"camera.hours": "0-24"})
        command(*wake)  # It fetches the greeting, and so lets the order be queued.
        queue_next()
        assert "the station has set" in command(*wake).stderr
        wait_for(lambda: running.count("orders WHERE state = 'done'"), "the node's answer", 20)


def test_both_networks_and_the_own_broker_feed_one_station(network, station):
    packet, stranger = packets_of(0)[0], "0011223344556677"
    tagged = Tag(1, 0, 0, False).to_bytes() + packet
    messages = [
        chirpstack(PICTURE_PORT, tagged, 7, spreading=12),
        chirpstack(0, b"", 8),
        chirpstack(PICTURE_PORT, tagged[:4] + packets_of(9)[0], 11),
        things_stack(BARE_PORT, packet, 0),
        things_stack(0, b"", 1),
        chirpstack(1, packet, 0, eui=stranger),
        chirpstack(PICTURE_PORT, b"a soil probe's reading", 1, eui=stranger),
        chirpstack(HEARTBEAT_PORT, write_heartbeat(Heartbeat(), 11), 2, eui=stranger),
        chirpstack(PICTURE_PORT, tagged[:-1], 12),
        (chirpstack(1, b"", 0)[0], b"\x0a\x24 protobuf"),
    ]
    with station("--workers", 0) as running, Sender(running.broker, "wired") as wired:
        for message in messages:
            network.publish(*message)
        wired.deliver(envelope_of(0))
        wait_for(lambda: (running.count("rejects"), running.count("frames")) == (2, 4), "uplinks")
        nodes = running.query("SELECT name, frames FROM nodes ORDER BY 1")
        assert nodes == [("bed-1", 2), ("bed-7", 1), ("wired", 1)]
        (traffic,) = running.query(
            "SELECT sum(packets), sum(expected), sum(airtime) FROM traffic"
            " JOIN nodes ON id = node_id WHERE name = 'bed-1'"
        )
    rates = REGIONS["EU868"].rates
    assert traffic == pytest.approx((2, 4, sum(rates[n].airtime(len(tagged)) for n in (0, 5))))


def test_with_the_shipped_settings_restarts_lose_no_uplink(network, station):
    qos = tomllib.loads((SHIPPED / "chirpstack.toml").read_text())["integration"]["mqtt"]["qos"]

    def publish(sequences):
        for n in sequences:
            payload = Tag(1, n // 4, 0, False).to_bytes() + packets_of(n % 4)[0]
            sent = network.link.client.publish(*chirpstack(PICTURE_PORT, payload, n), qos)
        sent.wait_for_publish(60)

    with station("--workers", 0) as running:
        publish(range(50))
        running.kill()
        publish(range(50, 1200))  # more than mosquitto queues by default
        network.broker.close()
        network.broker.start()
        running.start()
        wait_for(lambda: running.count("frames") == 1200, "every uplink", 60)
        assert running.query("SELECT count(*) FROM streams") == [(1,)]


def test_with_the_shipped_settings_a_downlink_waits_for_chirpstack_to_restart(
    network, station, modem, command, tmp_path
):
    shipped = tomllib.loads((SHIPPED / "chirpstack.toml").read_text())["integration"]["mqtt"]
    heard, counter = [], itertools.count()

    @contextlib.contextmanager
    def running_chirpstack():
        """It connects as its integration/mqtt.rs does."""
        client = mqtt.Client(
            CallbackAPIVersion.VERSION2, shipped["client_id"], protocol=mqtt.MQTTv5
        )
        client.on_subscribe = client.on_message = lambda _, __, what, *___: heard.append(what)
        asked = Properties(PacketTypes.CONNECT)
        asked.SessionExpiryInterval = 3600 * int(shipped["session_expiry_interval"].rstrip("h"))
        where = "127.0.0.1", network.broker.port
        client.connect(*where, clean_start=shipped["clean_session"], properties=asked)
        client.loop_start()
        yield client
        client.disconnect()
        client.loop_stop()

    with running_chirpstack() as client:
        client.subscribe(topic := "application/+/device/+/command/+", shipped["qos"])
        wait_for(lambda: heard, "the subscription")
    heard.clear()
    modem.on_uplink = lambda *uplink: network.publish(*chirpstack(*uplink, next(counter)))
    file = node_file(tmp_path, f'region = "US915"\nmodem = "{modem.path}"\napp_key = "{KEY}"')
    camera = ("--camera", write_pictures(tmp_path / "in", 1) / "0000.png", "--no-changes")
    with station("--workers", 0), Peer(network.broker.url, topic) as witness:
        command("sparsefield-node", "run", "--config", file, "--once", *camera)
        sent = witness.next()
    with running_chirpstack():
        assert wait_for(lambda: heard, "the downlink", 30)[0].payload == sent.payload


def test_another_radio_gets_packets_through_a_command_as_planned(command, tmp_path):
    camera = write_pictures(tmp_path / "in", 2)
    link = ("--region", "US915", "--data-rate", 2, "--bytes", 250, "--frames", 1)
    plan = command("sparsefield", "plan", camera, "--out", tmp_path, *link).stdout
    settings = plan[plan.index("[radio]") + 7 : plan.index("\nSee ")]
    radio = f"""command = '''sh -c 'echo "$1 $2" >> air' sh {{port}} {{hex}}'''{settings}"""
    options = ("--config", node_file(tmp_path, radio), "--camera", camera, "--every", 0, "--once")
    command("sparsefield-node", "run", *options, cwd=tmp_path)
    lines = [line.split() for line in (tmp_path / "air").read_text().splitlines()]
    sent = [bytes.fromhex(digits) for port, digits in lines if int(port) == PICTURE_PORT]
    assert [parse(each[4:]).crop is not None for each in sent] == [True] * 4
    budget, packets, airtime = map(float, plan.splitlines()[2].split()[:3])
    assert (budget, packets) == (sum(map(len, sent[:2])), 2)
    rate = REGIONS["US915"].rates[2]
    assert airtime == round(sum(rate.airtime(len(each)) for each in sent[:2]), 2)


def test_a_plan_keeps_the_pictures_shape_and_leaves_a_camera_its_own(command, tmp_path):
    Image.fromarray(pattern((160, 90))).save(photo := tmp_path / "wide.png")
    plan = command("sparsefield", "plan", photo, "--out", tmp_path, "--bytes", 51).stdout
    assert "1 pictures at 85x48" in plan and "size" not in plan


def test_a_plan_says_when_regions_do_not_fit(command, tmp_path):
    line = (write_pictures(tmp_path / "in", 1), "--out", tmp_path, "--regions", 6)
    plan = command("sparsefield", "plan", *line, "--bytes", 28, 222).stdout
    assert "28 bytes have room for the readings of 0 of 6" in plan and "222 bytes have" not in plan


def test_the_duty_cycle_outlasts_a_one_shot_run(command, tmp_path):
    radio = 'region = "EU868"\ndata_rate = 0\nairtime = 864\ncommand = "true {port} {hex}"'
    camera = write_pictures(tmp_path / "in", 1) / "0000.png"
    line = ("run", "--config", node_file(tmp_path, radio), "--camera", camera, "--once")
    assert "sent 51 bytes" in command("sparsefield-node", *line, "--wait", 100).stderr
    log = command("sparsefield-node", *line, "--wait", 100, status=75).stderr
    assert "1 frames wait" in log and "bytes" not in log


def test_once_waits_no_longer_than_it_is_told_and_keeps_the_frames(tmp_path):
    nobody = f"mqtt://127.0.0.1:{free_ports(1)[0]}"
    camera = ("--camera", write_pictures(tmp_path / "in", 2))
    assert "2 frames wait" in run_node(nobody, "cam", tmp_path, *camera, "--wait", 0.5, status=75)


def test_capacitance_and_a_readable_key_are_refused(command, tmp_path):
    file = node_file(tmp_path, f'region = "EU868"\nmodem = "none"\napp_key = "{KEY}"')
    line = ("sparsefield-node", "run", "--config", file, "--capacitance", "x.csv")
    assert "carries pictures only" in command(*line, status=1).stderr
    file.chmod(0o644)
    assert "every user can read it" in command(*line, status=1).stderr
