"""Days of a radio node's life, on a simulated clock."""

import collections
import itertools

import pytest

from node.errors import SparsefieldError
from node.packet import parse
from node.protocol.radio_notes import HEARTBEAT_PORT, NAMES_PORT, RegionNames, read_heartbeat
from node.radio.base import RadioError
from node.support.clock import DAY

HOUR = 3600


def live(node, days, every, budget=222, hours=24):
    for step in range(int(days * DAY // every)):
        if step * every % DAY < hours * HOUR:
            node.capture(budget, counted=False)
        node.run(every)


def check_limits(sent, daily=30):
    for place, first in enumerate(sent):
        assert sum(s.airtime for s in sent[place:] if s.when < first.when + DAY) <= daily
    for one, after in itertools.pairwise(sent):
        assert after.when - one.when >= 100 * one.airtime


def test_too_many_pictures_are_thinned_evenly_and_none_goes_stale(board):
    node = board()
    live(node, 2, 600)
    check_limits(node.radio.sent)
    pictures = node.radio.pictures
    assert 75 <= sum(each.when > DAY for each in pictures) <= 78  # `plan` says 77.3
    assert max(b.when - a.when for a, b in itertools.pairwise(pictures)) < 1.5 * HOUR
    assert max(each.tag.age for each in pictures) < HOUR and len(node.spool) <= 1
    last = [each for each in node.radio.sent if each.port == HEARTBEAT_PORT][-1]
    assert 100 < read_heartbeat(last.payload).thinned < 288 - len(pictures) + 1


def test_a_few_pictures_at_once_are_not_taken_for_a_days_pace(board):
    node = board(jitter=0)
    for _ in range(6):
        node.capture(666)
        node.run(1)
    node.run(1200)
    assert len(node.radio.pictures) == 18


def test_a_daylight_camera_within_its_allowance_sends_all_at_once(board):
    node = board()
    live(node, 2, 600, hours=12)
    check_limits(node.radio.sent)
    last_day = [each for each in node.radio.pictures if each.when > DAY]
    assert len(last_day) == 72 and max(each.tag.age for each in last_day) < 120
    assert len({round(each.when % 600) for each in last_day}) > 20  # jitter


@pytest.mark.parametrize("keeps_time", [True, False], ids=["with a clock", "without"])
def test_the_limits_hold_on_a_board_that_is_off_between_pictures(board, keeps_time):
    node = board(asleep=0 if keeps_time else 1700, jitter=30)
    for _ in range(96):
        node.capture(666, counted=False)
        node.run(100)
        node.clock.power_off(1700, keeps_time)
        node.start()
    check_limits(node.radio.sent)
    assert 22 <= sum(each.when > DAY for each in node.radio.pictures) / 3 <= 26


def test_restarts_and_a_clock_that_jumps_earn_no_airtime(board):
    node = board(airtime=5, jitter=0, keep_all=True)
    node.run(1)
    for _ in range(14):
        node.capture()
        node.run(1)
        while len(node.spool) and node.clock.true < 2000:
            node.clock.wall += DAY
            node.start()
            node.run(20)
    check_limits(node.radio.sent, daily=5)
    assert (len(node.radio.pictures), len(node.spool)) == (13, 1)
    node.run(DAY)
    assert len(node.spool) == 0 and node.radio.pictures[-1].tag.age > 0.9 * DAY


def test_after_an_outage_a_bounded_backlog_goes_in_order_with_its_ages(board):
    node = board()
    node.radio.fault = RadioError("unplugged")
    for _ in range(200):
        node.capture()
        node.run(1)
        node.clock.advance(599)
    assert len(node.spool) == 10
    node.radio.fault = None
    node.run(1200)
    taken = [600 * parse(each.payload[4:]).counter for each in node.radio.pictures]
    assert len(taken) == 10 and taken == sorted(taken) and taken[-1] >= 198 * 600
    for when, each in zip(taken, node.radio.pictures, strict=True):
        assert each.when - each.tag.age == pytest.approx(when, abs=0.004 * each.tag.age + 1)


def test_a_frame_cut_short_by_a_power_cut_goes_on_where_it_stopped(board):
    node = board(jitter=0)
    node.capture(666)
    node.run(10)
    node.clock.power_off(500)
    node.start()
    node.run(200)
    first, *rest = node.radio.pictures
    assert [parse(each.payload[4:]).index for each in (first, *rest)] == [0, 1, 2]
    assert rest[0].tag.guessed and rest[0].tag.age == pytest.approx(510, abs=2)


def test_a_frame_that_no_longer_fits_waits_and_holds_up_no_other(board):
    node = board(airtime=300)
    node.capture()
    node.radio.number = 2
    node.run(600)
    node.capture()
    node.run(600)
    node.radio.number = 5
    node.capture()
    node.run(600)
    sent = [(parse(each.payload[4:]).counter, len(each.payload)) for each in node.radio.pictures]
    assert sent == [(1, 51), (0, 222), (2, 222)]


def test_at_eleven_bytes_heartbeats_go_until_the_network_raises_the_rate(board, caplog):
    node = board(region="US915")
    node.radio.number, node.last_failure = 0, "the lens cap is on"
    live(node, 3 / 24, HOUR)
    assert [(each.port, len(each.payload)) for each in node.radio.sent] == [
        (HEARTBEAT_PORT, 11)
    ] * 3
    assert "DR0 carries 11 bytes" in caplog.text
    node.radio.number = 1
    live(node, 1 / 24, HOUR)
    assert [len(each.payload) for each in node.radio.pictures] == [53] * 4


def test_names_and_failures_cross_within_their_share(board):
    names = tuple(f"plot {number} of the north bed" for number in range(30))
    node = board(regions=names)
    live(node, 1, 1800)
    node.spool.count_failures(3)
    node.last_failure = "x" * 100 + " rpicam-still ended with status 255"
    live(node, 1, 1800)
    by_port = collections.defaultdict(list)
    for each in node.radio.sent:
        by_port[each.port].append(each)
    notes = [RegionNames.from_bytes(each.payload) for each in by_port[NAMES_PORT]]
    assert {n.first + i: name for n in notes for i, name in enumerate(n.names)} == dict(
        enumerate(names)
    )
    beat = read_heartbeat(by_port[HEARTBEAT_PORT][-1].payload)
    assert beat.failures == 3 and beat.last_failure.endswith("status 255") and beat.every is None
    assert sum(e.airtime for e in by_port[NAMES_PORT] + by_port[HEARTBEAT_PORT]) < 2.5 * 1.5


def test_the_names_of_earlier_regions_cross_too(board):
    node = board(regions=("left", "right"))
    node.earlier = (("bed",), ("left",))
    live(node, 1 / 4, 1800)
    notes = [RegionNames.from_bytes(e.payload) for e in node.radio.sent if e.port == NAMES_PORT]
    assert [note.names for note in notes] == [*node.earlier, node.regions]


def test_a_board_that_is_on_for_one_uplink_still_names_its_regions(board):
    node = board(regions=("left",), jitter=0)
    for _ in range(3):
        node.capture()
        node.run(20)
        node.clock.power_off(3600)
        node.start()
    assert NAMES_PORT in [each.port for each in node.radio.sent] and len(node.radio.pictures) == 3


@pytest.mark.parametrize("content", [bytes(4096), b"", b'{"format": 1, "time": "x"}', b"[]"])
def test_a_damaged_ledger_is_set_aside_and_reported(content, board, tmp_path):
    (tmp_path / "radio.json").write_bytes(content)
    live(node := board(), 1 / 4, 1800)
    beat = next(read_heartbeat(e.payload) for e in node.radio.sent if e.port == HEARTBEAT_PORT)
    assert node.radio.pictures and beat.failures == 1 and "afresh" in beat.last_failure
    assert (tmp_path / "radio.json.damaged").read_bytes() == content


def test_a_ledger_of_another_format_is_refused(board, tmp_path):
    (tmp_path / "radio.json").write_text('{"format": 99}')
    with pytest.raises(SparsefieldError, match=r"radio\.json: it is of format 99"):
        board()


@pytest.mark.parametrize(("keep_all", "times"), [(True, 1), (False, 0)])
def test_a_one_shot_run_says_once_why_it_waits(board, caplog, keep_all, times):
    caplog.set_level("INFO")
    node = board(keep_all=keep_all, jitter=0)
    node.sender.step(finished=False)
    node.capture()
    for _ in range(20):
        node.run(1)
    assert caplog.text.count(" s to keep to the duty cycle") == times
