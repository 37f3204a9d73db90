"""A real node on a real broker. The test plays the station."""

import contextlib
import os
import socket
import subprocess

import psutil
import pytest

from basestation.simulation.local_station import end_program
from basestation.simulation.soak.rig import Mosquitto
from basestation.support.children import free_ports
from node.protocol.answers import Confirmation
from node.protocol.envelope import Envelope, Receipt
from node.protocol.heartbeat import Heartbeat
from tests.processes import run_node, start_node, write_pictures
from tests.wire import Peer

FRAMES, CONFIRM = "sparsefield/cam/frame", "sparsefield/cam/confirm"


@pytest.fixture
def broker(mosquitto_program):
    with contextlib.closing(Mosquitto(*free_ports(1))) as running:
        yield running


@pytest.fixture
def start(broker, tmp_path):
    with contextlib.ExitStack() as nodes:

        def start(*options, **more):
            node = start_node(broker.url, "cam", tmp_path / "state", *options, **more)
            nodes.callback(end_program, node)
            return node

        yield start


def next_frame(station):
    return Envelope.from_bytes(station.next().payload)


def test_a_frame_is_sent_until_it_is_confirmed(broker, start, tmp_path):
    with Peer(broker.url, FRAMES) as station:
        node = start("--camera", write_pictures(tmp_path / "in", 1), "--once")
        first = next_frame(station)
        station.publish(CONFIRM, b"rubbish")
        station.publish(CONFIRM, Confirmation([Receipt(first.epoch + 1, 0)]).to_bytes())
        again = next_frame(station)
        assert (again.epoch, again.sequence, again.packets) == (first.epoch, 0, first.packets)
        assert again.age > first.age and again.clock == first.clock
        assert node.poll() is None
        station.publish(CONFIRM, Confirmation([first.receipt]).to_bytes())
        assert node.wait(30) == 0


def test_after_an_outage_the_newest_frame_goes_first(broker, start, tmp_path):
    camera = ("--camera", write_pictures(tmp_path / "in", 40), "--ratio", 100, "--once")
    with Peer(broker.url, FRAMES, "sparsefield/cam/heartbeat") as station:
        start(*camera)
        beat = Heartbeat()
        while beat.spool_frames != 40:
            station.publish("sparsefield/ready", b"")
            while (message := station.next()).topic == FRAMES:
                pass
            beat = Heartbeat.from_bytes(message.payload)
    broker.close()
    broker.start()
    with Peer(broker.url, FRAMES) as station:
        station.publish("sparsefield/ready", b"")
        assert [next_frame(station).sequence for _ in range(3)] == [39, 0, 1]


def test_without_confirmations_the_brokers_word_is_enough(broker, tmp_path):
    pictures = write_pictures(tmp_path / "in", 3)
    (pictures / "0001.png").write_bytes(b"half a picture")
    with Peer(broker.url, FRAMES) as station:
        options = ("--camera", pictures, "--no-confirm")
        log = run_node(broker.url, "cam", tmp_path / "state", *options, status=1)
        frames = [next_frame(station) for _ in range(2)]
    assert "0001.png: cannot read" in log
    assert [(frame.sequence, frame.confirm) for frame in frames] == [(0, False), (1, False)]


def test_a_watched_picture_is_sent_once_it_is_whole(broker, start, tmp_path):
    path = write_pictures(tmp_path / "in", 1) / "0000.png"
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    with Peer(broker.url, FRAMES) as station:
        node = start("--camera", path.parent, "--every", 0, stderr=subprocess.PIPE)
        assert any(b"cannot read" in line for line in node.stderr)
        path.write_bytes(whole)
        assert next_frame(station).sequence == 0


def test_a_node_stays_small_feeds_the_watchdog_and_stops_cleanly(broker, start, tmp_path):
    picture = write_pictures(tmp_path / "in", 1) / "0000.png"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := f"\0sparsefield-test-{os.getpid()}")
        systemd.settimeout(60)
        env = os.environ | {"NOTIFY_SOCKET": "@" + address[1:], "JOURNAL_STREAM": "1:1"}
        with Peer(broker.url, FRAMES) as station:
            node = start("--camera", picture, "--every", 0.05, env=env, stderr=subprocess.PIPE)
            while next_frame(station).sequence < 20:
                pass
        assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
    assert psutil.Process(node.pid).memory_info().rss < 70e6
    twin = run_node(broker.url, "cam", tmp_path / "state", "--camera", picture, status=1)
    assert "in use by another node" in twin
    assert end_program(node) == 0
    assert node.stderr.read().splitlines()[-1].startswith(b"<6>done")
