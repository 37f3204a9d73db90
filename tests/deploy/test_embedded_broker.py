"""The embedded broker, with paho as a client of MQTT 5 beside those of 3.1.1."""

import contextlib
import queue
import socket

import pytest
from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from basestation.broker.embedded import EmbeddedBroker
from tests.processes import free_ports
from tests.wire import Peer


@pytest.fixture(scope="module")
def broker():
    (port,) = free_ports(1)
    with contextlib.closing(EmbeddedBroker(port)) as running:
        running.port = port
        yield running


def properties(kind, **values):
    made = Properties(kind)
    for name, value in values.items():
        setattr(made, name, value)
    return made


class Modern:
    def __init__(self, broker, name="", will=None):
        self.heard, self._answers = queue.Queue(), queue.Queue()
        self.client = client = mqtt.Client(CallbackAPIVersion.VERSION2, name, protocol=mqtt.MQTTv5)
        client.on_connect = client.on_subscribe = client.on_unsubscribe = self._answered
        client.on_message = lambda _client, _data, message: self.heard.put(message)
        client.username_pw_set("someone", "anything")
        if will:
            about = properties(PacketTypes.WILLMESSAGE, ContentType="text/plain")
            client.will_set(will, "gone", properties=about)
        asked = properties(PacketTypes.CONNECT, SessionExpiryInterval=60)
        client.connect("127.0.0.1", broker.port, properties=asked)

    def __enter__(self):
        self.client.loop_start()
        reason, self.granted = self._answers.get(timeout=30)
        assert reason == "Success"
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def subscribe(self, topic, identifier, qos=0):
        numbered = properties(PacketTypes.SUBSCRIBE, SubscriptionIdentifier=identifier)
        options = mqtt.SubscribeOptions(qos, retainAsPublished=True)
        self.client.subscribe(topic, options=options, properties=numbered)
        assert [reason.value for reason in self._answers.get(timeout=30)[0]] == [qos]

    def unsubscribe(self, *topics):
        self.client.unsubscribe(list(topics))
        assert self._answers.get(timeout=30)[0] == ["Success"] * len(topics)

    def next(self):
        message = self.heard.get(timeout=30)
        return message.topic, message.payload, message.properties.SubscriptionIdentifier

    def _answered(self, _client, _data, _number, reasons, more):
        self._answers.put((reasons, more))


@pytest.mark.parametrize("qos", [0, 1, 2])
@pytest.mark.parametrize("size", [0, 120, 200_000])
def test_messages_pass_whole_between_the_two_versions(broker, qos, size):
    payload = bytes(n % 251 for n in range(size))
    with Modern(broker, "new") as new, Peer(broker.url, "to/old") as old:
        new.subscribe("to/new", 300, qos)
        old.publish("to/new", payload)
        assert new.next() == ("to/new", payload, [300])
        about = properties(PacketTypes.PUBLISH, UserProperty=("é", "x" * 200))
        new.client.publish("to/old", payload, qos, properties=about).wait_for_publish(30)
        assert old.next().payload == payload


def test_a_message_comes_once_and_names_each_subscription_that_it_matches(broker):
    with Modern(broker) as new, Peer(broker.url, "none") as old:
        assert new.granted.AssignedClientIdentifier and new.granted.SessionExpiryInterval == 0
        for identifier, wanted in enumerate(["a/+", "a/#", "a/b", "z"], 1):
            new.subscribe(wanted, identifier)
        old.publish("a/b", b"first")
        assert new.next() == ("a/b", b"first", [1, 2, 3])
        new.unsubscribe("a/+", "a/b")
        old.publish("a/b", b"second")
        assert new.next() == ("a/b", b"second", [2])


def test_a_retained_message_goes_only_to_those_who_ask_for_it(broker):
    with Peer(broker.url, "none") as station, Modern(broker) as home:
        station.link.client.publish("kept", b"picture", 1, retain=True).wait_for_publish(30)
        home.subscribe("kept", 1)
        assert home.next() == ("kept", b"picture", [1])
        with Peer(broker.url, "own") as node:
            station.publish("own", b"")
            assert node.next().topic == "own"


def test_a_will_is_sent_only_if_the_client_leaves_it(broker):
    with Peer(broker.url, "will/#") as listener:
        with Modern(broker, will="will/withdrawn"):
            pass
        with Modern(broker, will="will/left") as leaving:
            leaving.client.disconnect(ReasonCode(PacketTypes.DISCONNECT, identifier=4))
            message = listener.next()
        assert (message.topic, message.payload) == ("will/left", b"gone")


CONNECT = b"\x10\x0e\0\4MQTT\5\2\0\0\0\0\1x"


@pytest.mark.parametrize(
    "sent",
    [
        b"\x10\x08\0\4MQTT\5\2",
        CONNECT + b"\x30\x04\0\1a\x7f",
        CONNECT + b"\x82\x09\0\1\2\xff\0\0\1a\0",
        CONNECT + b"\x82\x07\0\1\0\0\1\xff\0",
    ],
    ids=["short CONNECT", "properties past the end", "no such property", "not UTF-8"],
)
def test_a_malformed_packet_ends_only_its_own_connection(broker, sent):
    with Modern(broker) as bystander:
        with socket.create_connection(("127.0.0.1", broker.port), timeout=30) as line:
            line.sendall(sent)
            assert line.makefile("rb").read()[:1] == (b"\x20" if CONNECT in sent else b"")
        bystander.subscribe("still", 1)
