"""A radio camera and its station, with a lossy network between them, on a simulated clock."""

import base64
import contextlib
import dataclasses
import io
import json
import random
import threading
import time
import types

from PIL import Image

from basestation.config import load_config
from basestation.data_folder import open_store
from basestation.ingest.inbox import Inbox
from basestation.ingest.lorawan.intake import LoRaWanIntake
from basestation.store import queue
from basestation.store.database import store_path
from basestation.store.nodes import node_id
from basestation.support.vitals import Vitals
from basestation.workers.worker import attempt
from node.capturing import Capturing
from node.errands.desk import Desk
from node.radio.sender import RadioSender
from node.radio.settings import RadioSettings
from node.transport.self_report import take_heartbeat
from node.transport.spool import Spool
from tests.capturing import configure
from tests.lorawan.board import Air, Board, Clock
from tests.lorawan.messages import EUI, chirpstack

HOUR = 3600


class Network(Air):
    """As ChirpStack treats a class A device: an uplink that is heard fetches one downlink."""

    listens = True

    def __init__(self, clock, settings, hand_on, loss, seed):
        super().__init__(clock, settings)
        self.queue, self.downlinks, self.up_loss, self.down_loss = [], [], loss, loss
        self._hand_on, self._random, self._received = hand_on, random.Random(seed), []

    def send(self, port, payload):
        super().send(port, payload)
        if self._random.random() >= self.up_loss:
            if self.queue:
                self.downlinks.append(self._clock.true)
                downlink = self.queue.pop(0)
                self._received += [downlink] * (self._random.random() >= self.down_loss)
            spreading = self._rates[self.number].spreading
            self._hand_on(*chirpstack(port, payload, len(self.sent), spreading=spreading))

    def received(self):
        received, self._received = self._received, []
        return received

    def enqueue(self, topic, message):
        command = json.loads(message)
        assert topic.endswith(f"/device/{command['devEui']}/command/down") and not self.queue
        self.queue.append((command["fPort"], base64.b64decode(command["data"])))


class Field(Board):
    """`camera` is the text of the node's table. The node is called `bed`."""

    def __init__(self, folder, patch, camera, loss=0.0, seed=0, downlinks=10, **radio):
        self.clock, self._folder = Clock(patch), folder
        patch.setattr(time, "monotonic", lambda: self.clock.uptime)
        patch.setattr(random, "uniform", random.Random(seed).uniform)
        self._photo, self._solvers = folder / "photo.png", {}
        self._config = configure(
            folder / "node", "--camera", self._photo, camera=camera, name="bed"
        )
        (folder / "node").mkdir()
        self.settings = RadioSettings(region="EU868", modem=folder / "modem", **radio)
        self.radio = Network(self.clock, self.settings, self._hand_on, loss, seed)
        self.spool = Spool(folder / "node", 10**8)
        self.start()
        network = {"network": "chirpstack", "url": "mqtt://127.0.0.1:1", "downlinks": downlinks}
        network["devices"] = {EUI: "bed"}
        self.station = load_config(None, {"data": folder, "lorawan": [network]})
        self._parts = contextlib.ExitStack()
        self.start_station()

    def start(self):
        state, self.control = self._folder / "node", self._config.make_control(True)
        self.desk = Desk(state, self.spool.epoch, self.control)
        parts = (state, self.spool, self._heartbeat, threading.Event(), False, self.desk)
        self.sender = RadioSender(self.radio, self.settings, *parts)

    def start_station(self):
        self._parts.close()
        self.db = self._parts.enter_context(open_store(self._folder, create=True))
        settings = self.station.station
        self._inbox = Inbox(store_path(self._folder), settings.limits, Vitals(), print)
        self._parts.callback(self._inbox._db.close)
        for db in (self.db, self._inbox._db, self.spool._db):
            db.execute("PRAGMA synchronous = OFF")
        parts = self._inbox, Vitals(), self.db, self.station.takes_from
        self._intake = LoRaWanIntake(settings.lorawan[0], "station", *parts)
        self._intake.downlinks._publish = self.radio.enqueue

    @property
    def node(self):
        return node_id(self.db, "bed")

    def photograph(self, pixels, then=HOUR):
        Image.fromarray(pixels).save(self._photo, compress_level=1)
        link = threading.Event(), self.sender.fit, self.sender.may_send_changes, self.control
        capturing = Capturing(self._config, self.spool, True, threading.Event(), *link)
        capturing.is_confirmed = False
        capturing.run()
        assert not capturing.error, capturing.error
        self.wait(then)

    def wait(self, seconds):
        for step in [600] * int(seconds // 600) + [seconds % 600]:
            self._intake.downlinks.offer_new_orders()
            self.run(step)
            while self.desk.work():
                pass

    def solve(self):
        for key in queue.waiting(self.db):
            while turn := queue.next_turn(self.db, *key, time.time(), 4, False):
                outcome, problem = attempt(self.db, self.station, self._solvers, turn)
                assert outcome.name == "SOLVED", problem

    def pictures(self):
        """By their frames' numbers."""
        self.solve()
        rows = self.db.execute("SELECT sequence, file FROM frames JOIN pictures ON frame_id = id")
        return {sequence: Image.open(io.BytesIO(file)) for sequence, file in rows}

    def _hand_on(self, topic, payload):
        if arrival := self._intake._arrival(types.SimpleNamespace(topic=topic, payload=payload)):
            _, done = self._inbox.write([arrival])
            self._intake.downlinks.after(*done)

    def _heartbeat(self):
        beat = take_heartbeat(self.spool, "0", None, None)
        return dataclasses.replace(beat, regions=tuple(self.control.settings.regions) or None)
