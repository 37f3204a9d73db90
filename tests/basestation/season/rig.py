"""A whole station in one process, its nodes, and a clock that the test turns."""

import contextlib
import csv
import dataclasses
import functools
import hashlib
import io
import itertools
import json
import shutil
import time

import numpy as np
from PIL import Image

from basestation.admin.importing import card_import
from basestation.alerts.watch import Watch
from basestation.config import Retention, load_config
from basestation.data_folder import open_store
from basestation.ect.forward import calibration_readings
from basestation.ect.outputs import write_readings
from basestation.ect.sensor import PRESETS
from basestation.ingest.arrivals import Arrival
from basestation.ingest.inbox import Inbox
from basestation.ingest.redating import keep_time
from basestation.kinds import KINDS
from basestation.kinds.node_summary import summarise_nodes
from basestation.kinds.pictures.crop.tables import daily_csv, frames_csv
from basestation.service.retention import apply_retention
from basestation.store import judging, queue
from basestation.store.database import store_path
from basestation.support.vitals import Vitals
from basestation.workers.worker import Outcome, attempt
from node.cameras.originals import Keeper
from node.crop import Layout, cropped
from node.crop.layout import DatedLayout
from node.encoder import Encoder
from node.packets.trailer import CropReport
from node.pictures import fit_picture
from node.protocol.batch import Batch
from node.protocol.card import Entry, Setup
from node.protocol.envelope import CAPACITANCE, PICTURE, Envelope
from node.protocol.heartbeat import Heartbeat
from node.settings import Sensing
from node.support import clock as node_clock
from node.support.clock import Moment
from node.transport.change_frames import ChangeFrames
from node.transport.kept_picture import KeptPicture
from node.transport.layouts import note_layout
from tests.scenes import bed_picture

HOUR, DAY = 3600, 86400
START = 1_800_000_000.0
SIZE = (32, 32)
WAYS = {
    "shaped": Sensing(bytes=120, size=SIZE),
    "changes": Sensing(bytes=120, size=SIZE),  # These are its card's packets.
    "in two packets": Sensing(bytes=160, packet=80, size=SIZE),
}
"""How a camera may send. `Camera.capture` and `Camera.deliver` do what each needs."""
BOXES = {"a": (0, 0, 0.5, 1), "b": (0.5, 0, 0.5, 1), "c": (0, 0, 1, 0.5)}
SENSOR = PRESETS["circle8"]


class Clock:
    """`now` is the truth. The station's clock reads `error` more."""

    def __init__(self, patch):
        self.now, self.error, self.uptime, self.boots, self.synced = START, 0.0, 100.0, 0, False
        patch.setattr(time, "time", lambda: self.now + self.error)
        patch.setattr(time, "monotonic", lambda: self.uptime)
        patch.setattr(node_clock, "_uptime", lambda: self.uptime)
        patch.setattr(node_clock, "_boot", lambda: f"boot {self.boots}")
        patch.setattr(node_clock, "_is_synced", lambda: self.synced and not self.error)


@functools.cache
def photo(number):
    """One view, at a brightness that tells which of 160 photographs it is."""
    view = bed_picture(size=SIZE).astype(float)
    dither = np.random.default_rng(0).random(view.shape)
    return (0.5 * (view - view.mean()) + 50 + 0.8 * number + dither).clip(0, 255).astype(np.uint8)


def number_of(brightness):
    return round((float(brightness) - photo(0).mean()) / 0.8)


class Rig:
    def __init__(self, folder, patch):
        self.folder, self.clock, self.told = folder, Clock(patch), []
        self.pictures, self.measured = {}, {}
        self.epochs = itertools.count(5000)
        patch.setattr(card_import, "solve_queued", lambda *_: None)
        sensor = {"sensor": SENSOR.name, "method": "lbp"}
        for state, values in zip(("empty", "full"), _calibration(), strict=True):
            write_readings(folder / f"{state}.csv", SENSOR, values)
            sensor[state] = folder / f"{state}.csv"
        self.data = folder / "data"
        self.data.mkdir()
        self.config = load_config(None, {"data": self.data, "capacitance": sensor})
        self.start()

    def start(self):
        self._parts = contextlib.ExitStack()
        self.db = self._parts.enter_context(open_store(self.data, create=True))
        self._inbox = Inbox(store_path(self.data), self.config.station.limits, Vitals(), print)
        self._parts.callback(self._inbox._db.close)
        for db in (self.db, self._inbox._db):
            db.execute("PRAGMA synchronous = OFF")
        self._watch = Watch(self.db, self.config.station.alerts, lambda _, a: self.told.append(a))
        keep_time(self.db)

    def stop(self):
        self._parts.close()

    def restart(self, off_for=None, error=None):
        """With `off_for` the machine is off for so long, and may come back with another `error`."""
        self.stop()
        if off_for is not None:
            self.clock.now += off_for
            self.clock.uptime, self.clock.boots = 100.0, self.clock.boots + 1
        self.clock.error = self.clock.error if error is None else error
        self.start()

    def restore(self, backup):
        self.stop()
        shutil.rmtree(self.data)
        shutil.copytree(backup, self.data)
        self.start()

    def wait(self, seconds):
        self.clock.now += seconds
        self.clock.uptime += seconds
        keep_time(self.db)

    def set_clock(self, error):
        self.clock.error = error
        keep_time(self.db)

    def receive(self, node, content):
        assert self.offer(node, content)

    def offer(self, node, content):
        """Returns whether it is confirmed. Only a change frame may not be."""
        content = type(content).from_bytes(content.to_bytes())
        tally, done = self._inbox.write([Arrival(node, content, time.time(), 0, print)])
        assert bool(done) != bool(tally.lacking) and not tally.outcomes["rejected"]
        return bool(done)

    def solve(self):
        solvers = {}
        for key in queue.waiting(self.db):
            while turn := queue.next_turn(self.db, *key, time.time(), 4, KINDS[key[1]].previews):
                outcome, problem = attempt(self.db, self.config, solvers, turn)
                assert outcome is Outcome.SOLVED, problem

    def settle(self):
        """Until the workers and the alerts have nothing more to do."""
        keep_time(self.db)
        self.solve()
        self._watch.look()
        while any(
            judging.next_frames(self.db, id_, time.time(), 1) for id_ in judging.waiting(self.db)
        ):
            self._watch.look()

    def retain(self, **limits):
        return apply_retention(self.db, Retention(**limits))

    def import_card(self, camera):
        return "\n".join(card_import.import_card(self.db, self.config, camera.card, None, None))

    def rows(self, node, region=None):
        """Of crop.csv, once all is solved."""
        self.settle()
        table = csv.DictReader(io.StringIO("".join(frames_csv(self.db, self.config.site))))
        return [row for row in table if row["node"] == node and region in (None, row["region"])]

    def days(self, node, region):
        """Of crop-daily.csv."""
        self.settle()
        table = csv.DictReader(io.StringIO("".join(daily_csv(self.db, self.config.site))))
        return [row for row in table if (row["node"], row["region"]) == (node, region)]

    def summary(self, node):
        self.settle()
        return summarise_nodes(self.db, self.config.site, node)[0]

    def alerts(self):
        """What was told, but for silence."""
        self.settle()
        return [(a.kind, bool(a.cleared)) for a in self.told if a.kind != "silent"]


@dataclasses.dataclass
class Sender:
    """A node on one state folder. Its clock is "synced", "right", "unset" or "dated" by files."""

    rig: Rig
    name: str
    clock: str = "right"
    epoch: int = 0
    sequence: int = 0

    def __post_init__(self):
        self.epoch = self.epoch or next(self.rig.epochs)

    def stamp(self, kind, packets, taken):
        clock = taken - START if self.clock == "unset" else taken
        synced = self.clock in ("synced", "dated")
        self.sequence += 1
        return Envelope(kind, self.epoch, self.sequence - 1, packets, clock, synced=synced)

    def deliver(self, envelope):
        assert self.offer(envelope)

    def offer(self, envelope):
        taken = envelope.clock + START * (self.clock == "unset")
        age = None if self.clock == "dated" else self.rig.clock.now - taken
        return self.rig.offer(self.name, dataclasses.replace(envelope, age=age))


class Sensor(Sender):
    def send(self, fill, ago=0.0, stamp=np.nan):
        empty, full = _calibration()
        values = (empty + fill * (full - empty))[None]
        batch = Batch(values, np.zeros(1), np.full(1, stamp), named=True)
        self.deliver(self.stamp(CAPACITANCE, [batch.to_bytes()], self.rig.clock.now - ago))


@dataclasses.dataclass
class Camera(Sender):
    way: str = "shaped"
    regions: tuple = ()
    fingerprints: bool = False
    keeps_card: bool = False
    state: bytes = b""
    layout: Layout | None = None
    """In place of `regions`, for a node that says where they lie."""
    tells_layouts: bool = True
    notes: dict = dataclasses.field(default_factory=dict)

    @property
    def card(self):
        return self.rig.folder / f"card-{self.epoch}"

    def capture(self, picture, taken=None):
        if self.layout and self.tells_layouts:
            self._tell_layouts()
        taken, image = taken or self.rig.clock.now, Image.fromarray(picture)
        layout, whole = self.layout or Layout(regions={n: BOXES[n] for n in self.regions}), image
        if self.layout:
            self.regions, image = tuple(layout.regions), cropped(image, layout.crop)
        picture = picture if image.size == SIZE else fit_picture(image, SIZE)
        report = CropReport.of(image, layout.regions, SIZE, layout.leaf)
        encoder = Encoder(WAYS[self.way], self.state)
        envelope = self.stamp(PICTURE, encoder.encode(picture, self.sequence, report), taken)
        self.state = encoder.state()
        if self.keeps_card:
            self._keep(envelope, whole)
        mark = hashlib.sha256(picture).digest()[:8] if self.fingerprints else None
        envelope = dataclasses.replace(envelope, fingerprint=mark)
        if self.way == "changes":
            kept = KeptPicture.of(image, WAYS[self.way].as_changes(), report)
            self.rig.pictures[id(envelope)] = envelope, kept.to_bytes()
        return envelope

    def deliver(self, envelope):
        if id(envelope) in self.rig.pictures:
            self._deliver_as_changes(envelope)
        else:
            super().deliver(envelope)
        self.rig.receive(self.name, Heartbeat(regions=self.regions or None))

    def send(self, picture, taken=None):
        self.deliver(self.capture(picture, taken))

    def film(self, pictures, every=HOUR):
        for picture in pictures:
            self.rig.wait(every)
            self.send(picture)
            self.rig.settle()

    def _tell_layouts(self):
        before, dated = dict(self.notes), DatedLayout(self.epoch, self.sequence, self.layout)
        note_layout(self.notes.get, self.notes.__setitem__, dated)
        if self.notes != before:
            self.rig.receive(self.name, Heartbeat(layouts=json.loads(self.notes["layouts"])))

    def _deliver_as_changes(self, envelope):
        """As it went before, if the station can take that; else measured now, or afresh."""
        if (sent := self.rig.measured.get(id(envelope))) and self.offer(sent):
            return
        (state := self.rig.folder / f"state-{self.epoch}").mkdir(exist_ok=True)
        frames, (_, picture) = ChangeFrames(state, self.epoch), self.rig.pictures[id(envelope)]
        if not self.offer(sent := frames.measure(envelope, picture)):
            frames.start_afresh()
            sent = frames.measure(envelope, picture)
            assert self.offer(sent)
        frames.confirm(envelope.sequence)
        self.rig.measured[id(envelope)] = sent

    def _keep(self, envelope, image):
        image.save(file := io.BytesIO(), "PNG")
        moment = Moment(envelope.clock, envelope.synced, "", 0.0)
        entry = Entry(self.epoch, envelope.sequence, moment, envelope.packets)
        setup = Setup(self.name, (self.layout or Layout()).crop, self.regions, self.layout)
        with contextlib.closing(Keeper(self.card, setup, 1e8, 0)) as keeper:
            keeper.keep(entry, file.getvalue(), dark=False)


@functools.cache
def _calibration():
    return calibration_readings(SENSOR)
