"""Change frames from a real spool to a real store, through all that a season brings."""

import dataclasses
import functools
import random
import shutil
import time

import numpy as np
import pytest
from PIL import Image

from basestation.admin.backup import back_up
from basestation.admin.rebuild import requeue_nodes
from basestation.kinds.pictures import table
from basestation.kinds.pictures.changes import chain
from basestation.kinds.pictures.changes import table as references
from basestation.kinds.pictures.crop import drawing
from basestation.kinds.pictures.crop.backlog import measure_backlog
from basestation.pictures.quality import psnr
from basestation.store import queue
from basestation.store.frames import read_frames
from basestation.support.picture_files import pixels_of
from basestation.workers.worker import Outcome, attempt
from node import CropReport, Encoder, Sensing, changes, fit_picture
from node.protocol.answers import Confirmation, Greeting, Lacking, Takes
from node.protocol.envelope import PICTURE
from node.support.clock import Moment
from node.support.sqlite import used_bytes
from node.transport.delivery import Delivery
from node.transport.kept_picture import KeptPicture
from node.transport.spool import Spool
from tests.basestation.season.rig import DAY, HOUR, SIZE, Camera
from tests.scenes import bed_picture

BLOCK = 8
CHANGES, SHAPED = Sensing(bytes=80, size=SIZE, changes=True), Sensing(bytes=80, size=SIZE)
ALL = Takes.EXTENDED_ENVELOPES | Takes.CHANGE_FRAMES


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    for module in (references, chain):
        monkeypatch.setattr(module, "BLOCK", BLOCK)


@functools.cache
def view(number):
    """One scene, across which a bright patch creeps."""
    picture = bed_picture(size=SIZE).copy()
    picture[4:10, number % 26 : number % 26 + 6] = 200 + number % 50
    return picture


class Node:
    """All of a node from its spool on, but for the broker."""

    def __init__(self, rig, folder, spool_bytes=10**8, takes=ALL):
        self.rig, self.folder, self.spool_bytes, self.takes = rig, folder, spool_bytes, takes
        self.taken, self.refused = [], 0
        folder.mkdir(exist_ok=True)
        self.switch_on()

    def switch_on(self):
        self.spool = Spool(self.folder, self.spool_bytes)
        self.delivery = Delivery(self.spool, self.folder, 99)
        self.connect()

    def restart(self):
        self.spool.close()
        self.switch_on()

    def connect(self):
        self.delivery.begin(time.monotonic())
        self.delivery.take(Greeting(self.takes), time.monotonic())

    def take(self, count=1):
        for _ in range(count):
            self.rig.wait(HOUR)
            self.taken.append(picture := view(len(self.taken)))
            report = CropReport.of(image := Image.fromarray(picture), {}, SIZE)
            packets = Encoder(SHAPED).encode(picture, self.spool.counters().sequence, report)
            kept = KeptPicture.of(image, CHANGES, report).to_bytes()
            self.spool.add(PICTURE, packets, Moment.ago(0), {}, None, kept)
            self.spool.thin()

    def exchange(self, up=lambda sent: sent, down=lambda answers: answers):
        """`up` and `down` are the link, which may lose, repeat and delay."""
        answers = []
        for envelope in up(list(self.delivery.due(time.monotonic()))):
            is_stored = self.rig.offer("cam", envelope)
            answers.append((Confirmation if is_stored else Lacking)([envelope.receipt]))
            self.refused += not is_stored
        for answer in down(answers):
            self.delivery.take(answer, time.monotonic())

    def drain(self, *link):
        for _ in range(1000):
            if not len(self.spool):
                return
            self.exchange(*link)
            self.rig.wait(30)
        raise AssertionError("the spool never emptied")

    def film(self, count):
        for _ in range(count):
            self.take()
            self.drain()
            self.rig.solve()


@pytest.fixture
def node(rig, tmp_path):
    return Node(rig, tmp_path / "state")


def frames(rig):
    return list(read_frames(rig.db, 1, PICTURE))


def pictures(rig):
    rig.solve()
    rows = table.in_capture_order(rig.db, 1)
    return [pixels_of(table.file_of(rig.db, 1, row["id"])) for row in rows]


def scores(rig, originals):
    return np.array([psnr(*pair) for pair in zip(originals, pictures(rig), strict=True)])


def named(frame):
    return changes.named_by(frame.packets, frame.sequence)


def count(rig, rows):
    return rig.db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


def test_each_frame_builds_on_the_last_and_its_error_is_true(rig, node):
    node.film(10)
    assert [named(frame)[:1] for frame in frames(rig)] == [[], *([n] for n in range(9))]
    promised = [20 * np.log10(255 / row["error"]) for row in table.in_capture_order(rig.db, 1)]
    got = scores(rig, node.taken)
    assert got[-1] > got[0] + 2 and (got > np.array(promised) - 0.5).all()


def test_a_board_that_powers_off_and_an_outage_cost_nothing(rig, node, tmp_path):
    for _ in range(5):
        node.take()
        node.exchange(down=lambda _: [])
        node.restart()
        node.drain()
    node.take(5)
    node.drain()
    encoder = Encoder(CHANGES)
    for number, (frame, picture) in enumerate(zip(frames(rig), node.taken, strict=True)):
        report = CropReport.of(Image.fromarray(picture), {}, SIZE)
        assert frame.packets == encoder.encode(picture, number, report)
        encoder.confirm(number)


def test_after_a_long_outage_the_newest_goes_first_and_the_rest_in_turn(rig, node):
    node.film(2)
    node.take(36)
    node.connect()
    node.exchange()
    assert [frame.sequence for frame in frames(rig)] == [0, 1, 2, 37]
    node.drain()
    assert all(named(frame)[0] == frame.sequence - 1 for frame in frames(rig)[1:37])
    assert scores(rig, node.taken).min() > 20 and not node.refused


@pytest.mark.parametrize("seed", range(3))
def test_a_link_that_loses_repeats_and_reorders_gives_each_picture_once(rig, node, seed):
    chance = random.Random(seed)

    def link():
        held = []

        def carry(messages):
            held.extend(each for each in messages for _ in range(chance.choice([0, 1, 1, 2])))
            chance.shuffle(held)
            return [held.pop() for _ in range(chance.randint(0, len(held)))]

        return carry

    up, down = link(), link()
    for _ in range(12):
        node.take(chance.randint(0, 2))
        node.exchange(up, down)
        chance.choice([node.restart, node.connect, rig.solve, lambda: None])()
    node.drain(up, down)
    assert scores(rig, node.taken).min() > 20
    assert all(changes.is_change_packet(frame.packets[0]) for frame in frames(rig))


def test_a_restored_station_says_what_it_lacks_and_the_node_starts_afresh(rig, node, tmp_path):
    node.film(3)
    back_up(rig.data, tmp_path / "backup")
    node.film(3)
    rig.restore(tmp_path / "backup")
    node.film(2)
    assert node.refused == 1 and [named(frame) for frame in frames(rig)[3:]] == [[], [6]]
    assert scores(rig, node.taken[:3] + node.taken[6:]).min() > 20


def test_a_restored_node_is_not_decoded_against_its_other_future(rig, node, tmp_path):
    node.film(3)
    node.spool.close()
    shutil.copytree(node.folder, tmp_path / "copy")
    node.switch_on()
    node.film(1)
    copy = Node(rig, tmp_path / "copy")
    copy.taken = node.taken
    rig.wait(4 * DAY)
    copy.film(1)
    rig.wait(4 * DAY)
    node.film(2)
    assert scores(rig, node.taken).min() > 20


def test_another_frame_under_a_named_number_is_noticed_before_confirming(rig, node):
    node.film(2)
    node.take()
    (envelope,) = node.delivery.due(time.monotonic())
    assert not rig.offer("cam", dataclasses.replace(envelope, lineage=envelope.lineage ^ 1))
    assert rig.offer("cam", envelope)


@pytest.mark.parametrize("loss", ["state", "references", "one reference"])
def test_a_node_goes_on_when_it_loses_what_it_kept(rig, node, loss):
    node.film(3)
    node.spool.close()
    if loss == "one reference":
        (node.folder / "references" / "2.confirmed").write_bytes(b"damaged")
    else:
        shutil.rmtree(node.folder if loss == "state" else node.folder / "references")
    node.folder.mkdir(exist_ok=True)
    node.switch_on()
    node.film(2)
    assert scores(rig, node.taken).min() > 20 and not node.refused
    assert bool(named(frames(rig)[3])) == (loss == "one reference")


def test_a_full_spool_gives_up_pictures_before_frames(rig, tmp_path):
    node = Node(rig, tmp_path / "state", spool_bytes=90_000)
    node.take(30)
    node.drain()
    kinds = [changes.is_change_packet(frame.packets[0]) for frame in frames(rig)]
    assert len(kinds) == 30 and 5 < sum(kinds) < 25 and all(kinds[::8])
    assert scores(rig, node.taken).min() > 15


def test_a_frame_sent_both_ways_is_one_picture(rig, node):
    node.film(1)
    node.take()
    node.exchange(down=lambda _: [])
    node.takes = Takes(0)
    node.connect()
    node.drain()
    node.takes = ALL
    node.connect()
    node.film(1)
    assert len(pictures(rig)) == count(rig, "frames") == 3 and count(rig, "streams") == 1


def test_only_a_station_that_greets_gets_more_than_the_first_version(node):
    node.take(3)
    node.delivery.begin(now := time.monotonic())
    assert not list(node.delivery.due(now + 9))
    (probe,) = node.delivery.due(now + 11)
    assert probe.to_bytes()[0] == 1 and not changes.is_change_packet(probe.packets[0])
    node.delivery.take(Confirmation([probe.receipt]), now + 12)
    assert len(list(node.delivery.due(now + 12))) == 2
    node.restart()
    node.delivery.take(Greeting(Takes(0)), now)
    assert not node.delivery.station.may_take_changes


def test_retention_frees_whole_blocks_and_the_rest_can_still_be_rebuilt(rig, node):
    node.film(45)
    before = pictures(rig)
    assert rig.retain(days=9.5 / 24) == 35
    assert count(rig, "retired_changes") < 2 * BLOCK and count(rig, "change_references") < 22
    rig.db.execute("DELETE FROM change_references WHERE pinned_for IS NULL")
    rig.db.execute("DELETE FROM pictures")
    requeue_nodes(rig.data, None)
    assert np.array_equal(pictures(rig), before[35:])
    node.film(2)
    assert not node.refused and scores(rig, node.taken[35:]).min() > 20
    rig.wait(9 * DAY)
    rig.retain(days=1)
    assert count(rig, "retired_changes") == count(rig, "change_references") == 0
    node.film(1)
    assert node.refused == 1 and len(pictures(rig)) == 1


def test_a_small_store_keeps_its_newest_frames_rather_than_old_references(rig, node, monkeypatch):
    monkeypatch.setattr("basestation.config.check_range", lambda *_: None)
    node.film(BLOCK - 1)
    rig.retain(megabytes=(used_bytes(rig.db) - 16_000) / 1e6)
    assert count(rig, "change_references") == len(frames(rig)) > 1
    node.film(1)
    assert not node.refused and scores(rig, node.taken[-len(frames(rig)) :]).min() > 25


def test_frames_that_retention_takes_unsolved_still_serve_those_after_them(rig, node):
    node.take(20)
    node.drain()
    rig.wait(2 * DAY)
    node.take(2)
    node.drain()
    assert rig.retain(days=1) == 20
    assert scores(rig, node.taken[20:]).min() > 25


def test_a_damaged_row_costs_a_rebuild_only_the_rest_of_its_block(rig, node):
    node.film(3 * BLOCK)
    before = pictures(rig)
    rig.db.execute("UPDATE payloads SET packets = zeroblob(length(packets)) WHERE frame_id = 12")
    rig.db.execute("DELETE FROM change_references WHERE pinned_for IS NULL")
    rig.db.execute("UPDATE pictures SET model = 'earlier'")
    requeue_nodes(rig.data, None)
    while turn := queue.next_turn(rig.db, 1, PICTURE, time.time(), 1, False):
        outcome, problem = attempt(rig.db, rig.config, {}, turn)
        if outcome is not Outcome.SOLVED:
            queue.mark_attempt(rig.db, turn, problem, outcome is Outcome.REFUSED)
    left = {
        row["sequence"] for row in table.in_capture_order(rig.db, 1) if row["model"] == "earlier"
    }
    assert 11 in left and left <= set(range(11, 2 * BLOCK))
    assert np.array_equal(pictures(rig), before)
    node.film(1)
    assert not node.refused


def test_a_damaged_reference_is_made_again(rig, node):
    node.film(BLOCK + 2)
    rig.db.execute("UPDATE change_references SET reference = zeroblob(99)")
    node.film(1)
    assert scores(rig, node.taken)[-1] > 25


def test_a_drawn_region_stays_on_its_ground_when_the_picture_gains_its_edges(rig):
    wide = np.full((32, 64, 3), (120, 90, 70), np.uint8)
    wide[:, 16:32] = 40, 160, 40
    image, camera = Image.fromarray(wide), Camera(rig, "cam")

    def send(size):
        rig.wait(HOUR)
        picture, report = fit_picture(image, size), CropReport.of(image, {}, size)
        packets = Encoder(Sensing(bytes=400, size=size)).encode(picture, camera.sequence, report)
        camera.deliver(camera.stamp(PICTURE, packets, rig.clock.now))
        rig.solve()

    send((32, 32))
    drawing.draw_regions(rig.db, 1, {"plant": (0, 0, 0.5, 1)})
    send((64, 32))
    drawing.draw_regions(rig.db, 1, {"edge": (0, 0, 0.2, 1)})
    while measure_backlog(rig.db):
        pass
    assert [float(row["cover_percent"]) > 90 for row in rig.rows("cam", "plant")] == [True, True]
    assert [row["sequence"] for row in rig.rows("cam", "edge")] == ["1"]
