"""The broker link where paho and MQTT leave something to the caller."""

import contextlib
import queue
import socket
import threading

import pytest

from basestation.simulation.soak.rig import Mosquitto
from basestation.support.children import free_ports
from node.mqtt.link import BrokerSettings, Link
from tests.processes import wait_for
from tests.wire import Peer


def test_a_message_that_is_put_off_comes_again_and_those_before_it_do_not(mosquitto_program):
    heard = queue.Queue()
    with contextlib.closing(Mosquitto(*free_ports(1))) as broker, Peer(broker.url, "x") as peer:
        link = Link(BrokerSettings(broker.url), "kept", [("t", 1)], lambda: None, heard.put, True)
        link.start()
        with contextlib.closing(link):
            wait_for(lambda: link.ready, "the broker")
            for payload in (b"stored", b"put off"):
                peer.publish("t", payload)
            stored, put_off = heard.get(timeout=30), heard.get(timeout=30)
            link.acknowledgements.withhold(put_off)
            link.acknowledgements.give(stored)
            assert heard.get(timeout=30).payload == b"put off"


CONNACK, REFUSAL = b"\x20\x02\x00\x00", b"\x90\x03%b\x80"


@pytest.mark.parametrize(("greets", "problem"), [(False, "mqtts://"), (True, "subscription")])
def test_a_broker_that_will_not_serve_is_named_and_tried_again(greets, problem):
    calls = []

    def serve():
        for _ in range(2):
            with server.accept()[0] as line, contextlib.suppress(ConnectionResetError):
                calls.append(line.recv(1000))
                if greets:
                    line.sendall(CONNACK)
                    line.sendall(REFUSAL % line.recv(1000)[2:4])
                    line.recv(1000)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        settings = BrokerSettings(f"mqtt://127.0.0.1:{server.getsockname()[1]}")
        link = Link(settings, "refused", [("t", 0)], lambda: None, print)
        link.start()
        with contextlib.closing(link):
            assert problem in wait_for(lambda: link.problem, "the problem", 30)
            wait_for(lambda: len(calls) == 2, "a second try", 30)
