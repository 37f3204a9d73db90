"""Recording frames and taking them in order, on a real database with no processes."""

import dataclasses
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basestation.data_folder import open_store
from basestation.ingest.arrivals import Arrival
from basestation.ingest.limits import Limits
from basestation.ingest.rate_limit import RateLimit
from basestation.ingest.recorder import Recorder, Tally
from basestation.store import queue
from basestation.store.database import JOURNAL_BYTES, connect, migrate, transaction
from basestation.store.frames import frames_by_id
from basestation.store.overview import gaps, overview
from basestation.store.retention import trim
from basestation.workers.rota import Rota
from node.errors import SparsefieldError
from node.support.sqlite import used_bytes
from tests.wire import envelope_of, packets_of

NOW = 1_800_000_000.0


@pytest.fixture
def db(tmp_path):
    with open_store(tmp_path, create=True) as db:
        db.execute("PRAGMA synchronous = OFF")
        yield db


def arrival(envelope, node="cam", received=NOW):
    return Arrival(node, envelope, received, 100, print)


def record(db, *envelopes, limits=None, **where):
    """Returns the outcomes, and whether the last may be confirmed."""
    tally, recorder = Tally(), Recorder(db, limits or Limits())
    done = [recorder.record(arrival(envelope, **where), tally) for envelope in envelopes]
    return dict(tally.outcomes), done[-1]


def drain(db, now=NOW, previews=False):
    """The sequence numbers in the order solved: marked p for a preview, a for afresh."""
    order = []
    while turn := queue.next_turn(db, 1, 1, now, 4, previews):
        has_memory = db.execute("SELECT 1 FROM memories").fetchone()
        mark = "p" if turn.preview else "a" if has_memory and not turn.memory else ""
        order += [f"{frame.sequence}{mark}" for frame in frames_by_id(db, list(turn.frames))]
        queue.mark_solved(db, turn, b"scene")
    return " ".join(order)


@given(st.lists(st.integers(0, 7), max_size=12), st.permutations(range(8)))
def test_frames_in_any_order_are_stored_once_and_solved_in_order(tmp_path_factory, some, rest):
    with open_store(tmp_path_factory.mktemp("store"), create=True) as db:
        db.execute("PRAGMA synchronous = OFF")
        solved = []
        for sequence in some + rest:
            record(db, envelope_of(sequence, back=min(sequence, 1)))
            solved += drain(db).split()
        assert solved == list("01234567")
        assert overview(db)[0].frames == 8


def test_behind_a_backlog_the_newest_is_previewed_and_solved_again_in_its_turn(db):
    record(db, envelope_of(3, back=1))
    assert drain(db, previews=True) == "3p"
    record(db, envelope_of(0), envelope_of(1, back=1), envelope_of(2, back=1))
    assert drain(db, previews=True) == "0 1 2 3"


def test_a_frame_that_the_node_has_thinned_out_is_not_waited_for(db):
    record(db, envelope_of(0), envelope_of(3, back=1))
    assert drain(db) == "0"
    record(db, envelope_of(4))
    assert drain(db) == "3 4"
    assert gaps(db, 1) == [(1, 2)]


def test_a_late_frame_is_solved_alone(db):
    record(db, envelope_of(0), envelope_of(2))
    assert drain(db) == "0 2"
    record(db, envelope_of(1), envelope_of(3))
    assert drain(db) == "1a 3"


def test_a_partial_frame_closes_on_a_timeout_and_can_still_be_completed(db):
    first, *others = packets_of(0)
    record(db, envelope_of(0, [first]))
    assert (drain(db, NOW + 19), drain(db, NOW + 20)) == ("", "0")
    assert record(db, envelope_of(0, others, part=1), envelope_of(0, [first]))[0] == {
        "merged": 1,
        "duplicate": 1,
    }
    assert drain(db) == "0a"
    assert frames_by_id(db, [1])[0].packets == packets_of(0)


@pytest.mark.parametrize("epoch", [7, 8], ids=["state restored from a copy", "state wiped"])
def test_numbers_that_start_again_are_new_frames(db, epoch):
    old = [envelope_of(sequence) for sequence in range(3)]
    new = [envelope_of(s, packets_of(s, shade=250), epoch=epoch) for s in range(2)]
    assert record(db, *old, *new, *new, *old)[0] == {"stored": 5, "duplicate": 5}
    assert drain(db) == "0 1 2 0 1"


def test_the_short_counter_may_wrap(db):
    assert record(db, envelope_of(0), envelope_of(256, packets_of(0)))[0] == {"stored": 2}


def test_a_bad_packet_is_set_aside_and_confirmed_and_the_rest_kept(db):
    packets = [b"rubbish", *packets_of(0), packets_of(1)[0]]
    assert record(db, envelope_of(0, packets)) == ({"rejected": 2, "stored": 1}, True)
    assert record(db, dataclasses.replace(envelope_of(1), kind=99)) == ({"rejected": 1}, True)
    reasons = db.execute("SELECT reason, data FROM rejects").fetchall()
    assert reasons[0]["data"] == b"rubbish" and "damaged" in reasons[0]["reason"]
    assert "another frame" in reasons[1]["reason"] and "kind, 99" in reasons[2]["reason"]
    assert frames_by_id(db, [1])[0].packets == packets_of(0)


def test_a_node_past_the_limit_is_not_confirmed(db):
    record(db, envelope_of(0))
    assert record(db, envelope_of(0), node="two", limits=Limits(nodes=1)) == ({"put_off": 1}, False)


def test_a_greedy_node_is_put_off_and_others_are_not():
    allowance = RateLimit(messages_a_second=0.5)
    frame = envelope_of(0)
    assert [allowance.take(arrival(frame)) for _ in range(5)] == [True] * 3 + [False] * 2
    assert allowance.take(arrival(frame, node="other"))
    assert allowance.take(arrival(envelope_of(0, confirm=False)))


def test_nodes_take_turns_and_no_two_workers_share_one():
    rota = Rota()
    rota.add([(1, 1), (2, 1)])
    assert rota.take(0)[0] == (1, 1)
    rota.add([(1, 1), (3, 1)])
    assert rota.take(0)[0] == (2, 1)
    rota.give_back((1, 1), again=True)
    assert [rota.take(0)[0], rota.take(0)[0], rota.take(0)] == [(3, 1), (1, 1), None]


def test_a_frame_that_crashes_workers_is_given_up_and_spares_its_neighbours(db):
    record(db, *map(envelope_of, range(3)))
    while turn := queue.next_turn(db, 1, 1, NOW, 4, False):
        if 2 in turn.frames:
            queue.mark_attempt(db, turn, "the worker has ended", final=False)
        else:
            queue.mark_solved(db, turn, None)
    (node,) = overview(db)
    assert (node.queued, node.failed, node.problem) == (0, 1, "the worker has ended")


def test_a_turn_overtaken_by_a_rebuild_is_stale(db):
    record(db, envelope_of(0))
    turn = queue.next_turn(db, 1, 1, NOW, 4, False)
    assert not queue.is_stale(db, turn)
    queue.requeue(db, 1, 1)
    assert queue.is_stale(db, turn)


def test_retention_by_size_takes_the_oldest(db):
    record(db, *(envelope_of(sequence, packets_of(0)) for sequence in range(600)))
    limit = 0.8 * used_bytes(db)
    while trim(db, None, limit):
        pass
    first, count = db.execute("SELECT min(sequence), count(*) FROM frames").fetchone()
    assert 0.9 * limit < used_bytes(db) <= limit and first + count == 600


def test_migrations_keep_data_and_are_whole_or_nothing(tmp_path):
    db = connect(tmp_path / "db")
    scripts = ["CREATE TABLE t (a); INSERT INTO t VALUES (1);", "ALTER TABLE t ADD b DEFAULT 2;"]
    migrate(db, {"part": scripts[:1]})
    with pytest.raises(sqlite3.OperationalError):
        migrate(db, {"part": [*scripts, "DELETE FROM t; nonsense;"]})
    assert tuple(db.execute("SELECT * FROM t").fetchone()) == (1, 2)
    with pytest.raises(SparsefieldError, match="version 2, from a newer sparsefield"):
        migrate(db, {"part": scripts[:1]})


def test_the_journal_stays_small_and_what_it_held_is_in_the_store(db, tmp_path):
    sizes = []
    for _ in range(40):
        with transaction(db):
            db.execute("INSERT INTO rejects VALUES (NULL, '', 0, '', zeroblob(500000), 0)")
        sizes.append((tmp_path / "station.db-wal").stat().st_size)
    assert max(sizes) < JOURNAL_BYTES + 600_000
    assert (tmp_path / "station.db").stat().st_size > 20_000_000 - max(sizes)
