"""A radio node's real parts on a simulated clock, so that days pass in a moment."""

import dataclasses
import functools
import threading
import time

import numpy as np

from node.encoder import Encoder
from node.protocol.envelope import PICTURE
from node.protocol.radio_tags import PICTURE_PORT, TAG_BYTES, Tag
from node.radio.sender import RadioSender
from node.radio.settings import RadioSettings
from node.settings import Sensing
from node.support import clock
from node.transport.self_report import take_heartbeat
from node.transport.spool import Spool


class Clock:
    def __init__(self, monkeypatch):
        self.true, self.wall, self.uptime, self.boot = 0.0, 1_800_000_000.0, 30.0, 0
        monkeypatch.setattr(clock, "_uptime", lambda: self.uptime)
        monkeypatch.setattr(clock, "_boot", lambda: str(self.boot))
        monkeypatch.setattr(clock, "_is_synced", lambda: False)
        monkeypatch.setattr(time, "time", lambda: self.wall)
        monkeypatch.setattr("os.fsync", lambda _: None)

    def advance(self, seconds):
        self.true += seconds
        self.wall += seconds
        self.uptime += seconds

    def power_off(self, seconds, keeps_time=True):
        self.true += seconds
        self.wall += seconds * keeps_time
        self.uptime, self.boot = 0.0, self.boot + 1


@dataclasses.dataclass
class Sent:
    when: float
    port: int
    payload: bytes
    airtime: float

    @property
    def tag(self):
        return Tag.from_bytes(self.payload[:TAG_BYTES])


class Air:
    """A radio that is always joined, and notes what it sends."""

    listens = False

    def __init__(self, clock_, settings):
        self.sent, self.number, self.fault = [], settings.band.usual, None
        self._clock, self._rates = clock_, settings.band.rates

    def rate(self):
        if self.fault:
            raise self.fault
        return self.number

    def send(self, port, payload):
        rate = self._rates[self.number]
        assert len(payload) <= rate.payload
        self.sent.append(Sent(self._clock.true, port, payload, rate.airtime(len(payload))))

    def close(self):
        pass

    @property
    def pictures(self):
        return [each for each in self.sent if each.port == PICTURE_PORT]


@functools.cache
def _packets(sensing, counter):
    rows, columns = np.indices((32, 32))
    picture = np.stack([3 * rows, 60 + 2 * rows, 40 + columns], -1).astype(np.uint8)
    return Encoder(sensing).encode(picture, counter)


class Board:
    def __init__(self, folder, clock_, radio=Air, regions=None, keep_all=False, **settings):
        self.settings = RadioSettings(**{"region": "EU868", "modem": folder / "modem"} | settings)
        self.earlier = None
        self.clock, self.regions, self._folder, self._keep_all = clock_, regions, folder, keep_all
        self.radio = radio(clock_, self.settings)
        self.spool = Spool(folder, 10**8)
        self.spool._db.execute("PRAGMA synchronous = OFF")
        self.last_failure = None
        self.start()

    def start(self):
        """As a new process, whatever became of the last."""
        self.radio.close()
        parts = (self._folder, self.spool, self._heartbeat, threading.Event(), self._keep_all)
        self.sender = RadioSender(self.radio, self.settings, *parts)

    def capture(self, budget=222, counted=True):
        sensing = self.sender.fit(Sensing(bytes=budget, size=(32, 32)))
        packets = _packets(sensing, self.spool.counters().sequence % 256 * counted)
        self.spool.add(PICTURE, packets, clock.Moment.ago(0), {})

    def run(self, seconds):
        end = self.clock.true + seconds
        while self.clock.true < end:
            self.sender.wake.clear()
            idle = self.sender.step(finished=True)
            pause = 0 if self.sender.wake.is_set() else self.sender.idle_seconds()
            pause = seconds if idle and pause <= 0 and not self.sender.wake.is_set() else pause
            self.clock.advance(min(max(pause, 0) + 0.01, end - self.clock.true + 1e-6))

    def _heartbeat(self):
        beat = take_heartbeat(self.spool, "0", self.last_failure, None)
        return dataclasses.replace(beat, regions=self.regions, earlier_regions=self.earlier)
