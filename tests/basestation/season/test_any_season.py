"""Seasons of events in any order, against a plain model of what the tables should hold.

SEASONS=500, with --timeout=0, runs more of them.
"""

import copy
import dataclasses
import datetime
import itertools
import math
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from basestation.admin.backup import back_up
from basestation.admin.rebuild import requeue_nodes
from basestation.kinds.capacitance.results import read_batches
from basestation.store.database import find_damage
from basestation.store.frames import frame_count
from basestation.store.nodes import find_node
from node.errors import SparsefieldError
from node.support.sqlite import used_bytes
from tests.basestation.season.rig import (
    DAY,
    HOUR,
    START,
    WAYS,
    Camera,
    Rig,
    Sensor,
    number_of,
    photo,
)

CLOCKS = {"synced": "synced", "right": "right", "unset": "unset", "folder": "dated"}
"""Each camera, and its sort of clock."""
CAMERAS = st.sampled_from(list(CLOCKS))
ERRORS = st.sampled_from([0, 0, 30 * DAY + 17, 730 * DAY + 17, -3 * DAY - 17, -START])
FOLDER = {number: START - (number * 37 % 11 + 1) * 20 * DAY for number in range(6)}
"""Its photographs, which are not in the order of their dates."""


@dataclasses.dataclass
class Row:
    taken: float
    came: float
    """By the time that the station's machine has been on."""
    regions: set
    doubted_in: int | None = None
    """The boot in which a wrong clock dated it, until that is put right."""


@dataclasses.dataclass
class Model:
    rows: dict = dataclasses.field(default_factory=dict)
    """By node and number of photograph."""
    deleted: set = dataclasses.field(default_factory=set)
    powered: float = 0.0
    boot: int = 0
    at: float = START


class Season(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.patch, self.folder = pytest.MonkeyPatch(), Path(tempfile.mkdtemp())
        self.patch.setattr("basestation.config.check_range", lambda *_: None)  # A small store.
        for module in ("table", "chain"):
            self.patch.setattr(f"basestation.kinds.pictures.changes.{module}.BLOCK", 4)
        self.rig = rig = Rig(self.folder, self.patch)
        rig.clock.synced = True
        self.cameras = {name: [self._new_card(name)] for name in CLOCKS}
        self.sensor, self.numbers = Sensor(rig, "soil", "unset"), itertools.count(len(FOLDER))
        self.model, self.backups, self.descends_from = Model(), {}, set()
        self.sent, self.on_cards, self.restored = [], [], set()
        self._wait(HOUR)

    def teardown(self):
        try:
            self.tables_match_the_model()
            assert find_damage(self.rig.db) is None
            assert not self.rig.db.execute("PRAGMA foreign_key_check").fetchall()
            assert (
                self.rig.db.execute("SELECT count(*) FROM nodes WHERE twin_of").fetchone()[0] == 0
            )
        finally:
            self.rig.stop()
            self.patch.undo()
            shutil.rmtree(self.folder)

    @rule(
        name=CAMERAS, arrives=st.lists(st.sampled_from([True, True, False]), min_size=1, max_size=3)
    )
    def capture(self, name, arrives):
        for is_sent in arrives:
            self._wait(HOUR)
            self._capture(name, next(self.numbers), self.rig.clock.now, is_sent)

    @rule(numbers=st.lists(st.sampled_from(list(FOLDER)), min_size=1, max_size=4))
    def send_old_photographs(self, numbers):
        for number in numbers:
            self._capture("folder", number, FOLDER[number], True)

    @rule(ago=st.sampled_from([0, 0, 2 * DAY + 1]))
    def read_the_sensor(self, ago):
        self._wait(HOUR)
        number = next(self.numbers)
        self.sensor.send(0.5, ago, stamp=number)
        self._arrived("soil", number, self.rig.clock.now - ago, ())

    @precondition(lambda self: self.sent)
    @rule(which=st.integers(0, 99))
    def deliver_late_or_again(self, which):
        camera, number, taken, envelope = self.sent[which % len(self.sent)]
        if camera.epoch == self.cameras[camera.name][-1].epoch:
            camera.deliver(envelope)
            self._arrived(camera.name, number, taken, camera.regions)

    @rule(
        name=CAMERAS,
        way=st.sampled_from(list(WAYS)),
        regions=st.sampled_from([(), ("a",), ("b", "a"), ("c",)]),
        fingerprints=st.booleans(),
    )
    def change_settings(self, name, way, regions, fingerprints):
        camera = self.cameras[name][-1]
        camera.way, camera.regions = way, regions
        camera.fingerprints = fingerprints and name == "folder"

    @rule(name=CAMERAS, card=st.sampled_from(["new", "earlier", "restored"]))
    def swap_card(self, name, card):
        self._wait(4 * DAY)
        cards = self.cameras[name]
        if card == "new":
            cards.append(self._new_card(name))
        elif card == "earlier":
            cards.append(cards.pop(0))
        elif cards[-1].epoch not in self.restored:
            self.restored.add(cards[-1].epoch)
            cards[-1].sequence //= 2
            self.sent = [each for each in self.sent if each[0].epoch != cards[-1].epoch]

    @rule(error=ERRORS)
    def step_the_clock(self, error):
        self.rig.set_clock(error)
        self._wait(600)

    @rule(off_for=st.sampled_from([None, 0, 9 * DAY]), error=ERRORS)
    def restart(self, off_for, error):
        self.rig.restart(off_for, error)
        self._wait(600)

    @rule(place=st.sampled_from("xy"))
    def backup(self, place):
        try:
            assert back_up(self.rig.data, self.folder / place) == len(self.model.rows)
        except SparsefieldError:
            assert place not in self.descends_from
            return
        if place in self.backups:
            assert not self.backups[place].rows.keys() - self.model.rows.keys() - self.model.deleted
        self.backups[place] = copy.deepcopy(self.model)
        self.descends_from.add(place)

    @precondition(lambda self: self.backups)
    @rule(which=st.integers(0, 1))
    def restore(self, which):
        place = sorted(self.backups)[which % len(self.backups)]
        self.rig.restore(self.folder / place)
        self.model, self.descends_from = copy.deepcopy(self.backups[place]), {place}
        if self.model.boot == self.rig.clock.boots:
            self.model.powered += self.rig.clock.now - self.model.at
        self._wait(600)

    @precondition(lambda self: self.on_cards)
    @rule(which=st.integers(0, 99))
    def import_a_card(self, which):
        card = self.on_cards[which % len(self.on_cards)][0]
        self.rig.import_card(card)
        for camera, number, taken in self.on_cards:
            if camera.epoch == card.epoch:
                self._arrived(camera.name, number, taken, camera.regions)

    @rule(days=st.sampled_from([0.1001, 5.0001]))
    def keep_for_some_days(self, days):
        rows = self.model.rows
        old = {key for key in rows if self.model.powered - rows[key].came > days * DAY}
        assert self.rig.retain(days=days) == len(old)
        self._delete(old)

    @precondition(lambda self: self.model.rows)
    @rule()
    def keep_to_a_size(self):
        self.rig.settle()
        self.rig.retain(megabytes=(used_bytes(self.rig.db) - 1) / 1e6)
        rows, left = (
            self.model.rows,
            {(n, each[0]) for n in self._nodes() for each in self._read(n)},
        )
        if not self.rig.clock.error and not self._doubted():
            newest_gone = max(rows[key].taken for key in rows.keys() - left)
            assert all(rows[key].taken >= newest_gone for key in left)
        self._delete(rows.keys() - left)

    @rule()
    def rebuild(self):
        assert requeue_nodes(self.rig.data, None) == len(self.model.rows)

    @rule()
    def tables_match_the_model(self):
        """A rule and no invariant, so that frames also wait unsolved through other events."""
        for node in self._nodes():
            rows = {number: row for (name, number), row in self.model.rows.items() if name == node}
            found = self._read(node)
            assert sorted(each[0] for each in found) == sorted(rows)
            assert [each[1] for each in found] == sorted(each[1] for each in found)
            for number, captured, regions in found:
                assert sorted(regions) == sorted(rows[number].regions)
                assert rows[number].doubted_in is not None or captured == rows[number].taken
            if rows and not self.rig.clock.error and not self._doubted():
                summary = self.rig.summary(node)
                newest = summary.sensor.time if node == "soil" else summary.picture.captured
                assert newest == max(row.taken for row in rows.values())
                assert not summary.queued

    @invariant()
    def each_capture_counts_once(self):
        assert frame_count(self.rig.db) == len(self.model.rows)

    def _nodes(self):
        return [node for node in (*CLOCKS, "soil") if find_node(self.rig.db, node)]

    def _read(self, node):
        """The number, time and regions of each result, in the order of the station's tables."""
        self.rig.settle()
        if node == "soil":
            batches = read_batches(self.rig.db, find_node(self.rig.db, node), -math.inf)
            return [(b.batch.stamps[0], b.times[0], ()) for b in batches if b.summary is not None]
        rows = self.rig.rows(node)
        parts = [(row["time_utc"], row["region"]) for row in rows if row["region"] != "frame"]
        return [
            (
                number_of(row["brightness"]),
                datetime.datetime.fromisoformat(row["time_utc"]).timestamp(),
                [region for time, region in parts if time == row["time_utc"]],
            )
            for row in rows
            if row["region"] == "frame"
        ]

    def _new_card(self, name):
        way = "shaped" if name == "right" else "changes"
        return Camera(
            self.rig, name, CLOCKS[name], way=way, keeps_card=name in ("synced", "folder")
        )

    def _capture(self, name, number, taken, is_sent):
        envelope = self.cameras[name][-1].capture(photo(number), taken)
        camera = copy.copy(self.cameras[name][-1])
        self.sent.append((camera, number, taken, envelope))
        self.on_cards += [(camera, number, taken)] * camera.keeps_card
        if is_sent:
            camera.deliver(envelope)
            self._arrived(name, number, taken, camera.regions)

    def _arrived(self, name, number, taken, regions):
        is_doubted = self.rig.clock.error and name not in ("synced", "folder")
        new = Row(taken, self.model.powered, set(), self.rig.clock.boots if is_doubted else None)
        self.model.rows.setdefault((name, number), new).regions.update(regions)

    def _doubted(self):
        return any(row.doubted_in is not None for row in self.model.rows.values())

    def _delete(self, keys):
        self.model.deleted |= keys
        self.model.rows = {key: row for key, row in self.model.rows.items() if key not in keys}

    def _wait(self, seconds):
        self.rig.wait(seconds)
        model, clock = self.model, self.rig.clock
        model.powered, model.boot, model.at = model.powered + seconds, clock.boots, clock.now
        for row in model.rows.values():
            if not clock.error and row.doubted_in == clock.boots:
                row.doubted_in = None


Season.TestCase.settings = settings(
    max_examples=int(os.environ.get("SEASONS", 15)),
    stateful_step_count=40,
    phases=[Phase.generate],  # Shrinking takes many minutes.
    suppress_health_check=list(HealthCheck),
)
TestSeason = Season.TestCase
