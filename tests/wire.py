"""Speaking to a station, or listening to a node, message by message."""

import contextlib
import functools
import queue
import time

import numpy as np

from node.encoder import Encoder
from node.mqtt.link import BrokerSettings, Link
from node.protocol.answers import read_answer
from node.protocol.envelope import PICTURE, Envelope
from node.settings import Sensing
from tests.processes import wait_for


@functools.cache
def packets_of(frame, shade=None):
    """Several packets of a plain 32x32 picture."""
    picture = np.full((32, 32, 3), 40 + frame % 200 if shade is None else shade, np.uint8)
    return Encoder(Sensing(ratio=20, size=(32, 32), packet=48)).encode(picture, frame)


def envelope_of(sequence, packets=None, **fields):
    fields = {"epoch": 7, "clock": time.time(), "age": 0.0} | fields
    return Envelope(PICTURE, sequence=sequence, packets=packets or packets_of(sequence), **fields)


class Peer:
    def __init__(self, broker, *subscriptions):
        settings = BrokerSettings(broker) if isinstance(broker, str) else broker
        self.heard = queue.Queue()
        wanted = [(topic, 0) for topic in subscriptions]
        self.link = Link(settings, f"peer-{id(self)}", wanted, lambda: None, self.heard.put)

    def __enter__(self):
        self.link.start()
        wait_for(lambda: self.link.ready, "the broker", 30)
        return self

    def __exit__(self, *_):
        self.link.close()

    def publish(self, topic, payload):
        self.link.client.publish(topic, payload, qos=1).wait_for_publish(30)

    def next(self, seconds=30):
        with contextlib.suppress(queue.Empty):
            return self.heard.get(timeout=seconds)


class Sender(Peer):
    """A node that sends just what it is told to."""

    def __init__(self, broker, name):
        super().__init__(broker, f"sparsefield/{name}/confirm")
        self.name = name

    def send(self, envelope):
        self.publish(f"sparsefield/{self.name}/frame", envelope.to_bytes())

    def deliver(self, *envelopes):
        for envelope in envelopes:
            self.send(envelope)
            assert read_answer(self.next().payload).receipts == [envelope.receipt]
