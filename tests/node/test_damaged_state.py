import contextlib
import random
import shutil
import sqlite3

import pytest

from basestation.admin.importing.reader import open_card
from node.cameras.originals import Keeper
from node.protocol.card import Entry, Setup
from node.protocol.heartbeat import Heartbeat
from node.support.clock import Moment
from node.support.salvage import salvage
from node.transport.self_report import take_heartbeat
from node.transport.spool import Spool
from node.transport.spool_file import RepairedError
from tests.node.test_originals import picture_of
from tests.processes import Station, run_node, wait_for, write_pictures

PAGE = 4096
FRAMES = 60


def packets_of(number):
    rng = random.Random(number)
    return [rng.randbytes(222) for _ in range(40 if number % 20 == 7 else 2)]


def blanked(source, target, name):
    """Copies of a folder, each with another page of one file zeroed."""
    data = (source / name).read_bytes()
    for start in range(0, len(data), PAGE):
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(source, target)
        blank = bytes(len(data[start : start + PAGE]))
        (target / name).write_bytes(data[:start] + blank + data[start + PAGE :])
        yield start // PAGE


def fill(spool):
    for number in range(FRAMES):
        notes = {f"note {number}": bytes([number]) * 90}
        spool.add(1, packets_of(number), Moment.dated(number), notes, None, b"kept" * 50)
    spool.remove([*range(10), FRAMES - 1])


def waiting(spool):
    frames = [spool.envelope(sequence, False) for sequence in spool.oldest(10**6)]
    return {frame.sequence: frame.packets for frame in frames if frame}


@pytest.mark.parametrize("name", ["spool.db", "spool.db-wal"])
def test_a_blank_page_costs_at_most_the_frames_on_it(name, tmp_path):
    live, whole, state = (tmp_path / each for each in ("live", "whole", "state"))
    live.mkdir()
    with contextlib.closing(Spool(live, 10**8)) as spool:
        fill(spool)
        epoch, before = spool.epoch, waiting(spool)
        shutil.copytree(live, whole)  # as a power cut leaves it
    losses = {}
    for page in blanked(whole if name.endswith("wal") else live, state, name):
        with contextlib.closing(Spool(state, 10**8)) as spool:
            after = waiting(spool)
            assert all(after[each] == packets_of(each) for each in after), page
            assert spool.epoch == epoch and spool.counters().sequence >= FRAMES, page
            losses[page] = len(before.keys() - after.keys())
            beat = take_heartbeat(spool, "", None, None)
            if losses[page]:
                assert spool.loss and beat.failures == (1 if "wal" in name else losses[page]), page
            if beat.failures:
                assert "spool.db was damaged" in beat.last_failure
            assert sum(bool(spool.recall(f"note {n}")) for n in range(FRAMES)) > FRAMES // 4
            spool.add(1, [b"new"], Moment.ago(0), {})
            spool.remove(after)
            assert list(waiting(spool).values()) == [[b"new"]]
    assert max(losses.values()) <= PAGE // 444 and losses[0] == 0 and len(losses) > 20


def test_damage_that_is_met_while_running_is_repaired_too(tmp_path):
    with contextlib.closing(Spool(tmp_path, 10**8)) as spool:
        fill(spool)
        epoch, before = spool.epoch, waiting(spool)
        query = "SELECT rootpage FROM sqlite_master WHERE name IN ('frames', 'counters')"
        roots = spool._db.execute(query).fetchall()
        spool._db.executescript("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA shrink_memory")
        with spool.path.open("r+b") as file:
            for (root,) in roots:
                file.seek((root - 1) * PAGE)
                file.write(bytes(PAGE))
        with pytest.raises(RepairedError):
            spool.add(1, [b"new"], Moment.ago(0), {})
        assert waiting(spool) == before and spool.epoch == epoch
        assert spool.counters().sequence >= FRAMES and (tmp_path / "spool.db.damaged").exists()


def test_salvage_takes_any_tables_and_any_values(tmp_path):
    schema = """CREATE TABLE a (id INTEGER PRIMARY KEY, x REAL, y TEXT, z BLOB, n INTEGER);
        CREATE TABLE b (value BLOB NOT NULL, key TEXT PRIMARY KEY) WITHOUT ROWID;"""
    rng, path = random.Random(1), tmp_path / "any.db"
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.executescript(schema)
        for step in range(300):
            number, blob = rng.getrandbits(step % 64) * (-1) ** step, rng.randbytes(step * 41)
            row = (number, rng.choice([None, 2.0, rng.random()]), "é" * step, blob, -number)
            db.execute("REPLACE INTO a VALUES (?, ?, ?, ?, ?)", row)
            db.execute("INSERT INTO b VALUES (?, ?)", (blob, str(step)))

    def rows():
        with contextlib.closing(sqlite3.connect(path)) as db:
            return [db.execute(f"SELECT * FROM {table}").fetchall() for table in "ab"]

    before = rows()
    with path.open("r+b") as file:
        file.write(bytes(PAGE))
    salvage(path, lambda db: db.executescript(schema))
    assert rows() == before


def test_a_node_sends_what_it_saved_and_says_what_it_lost(tmp_path):
    state, folder = tmp_path / "state", write_pictures(tmp_path / "in", 20)
    run_node("mqtt://127.0.0.1:1", "bed", state, "--camera", folder, "--wait", 0, status=75)
    with contextlib.closing(Spool(state, 10**8)) as spool:
        packet = spool.envelope(10, False).packets[0]
    data = bytearray((state / "spool.db").read_bytes())
    start = data.rindex(packet) // PAGE * PAGE
    data[start : start + PAGE] = bytes(PAGE)
    (state / "spool.db").write_bytes(data)
    with Station(tmp_path, "--workers", 0) as station:
        write_pictures(folder, 1, 20)
        said = run_node(station.broker, "bed", state, "--camera", folder, status=1)
        wait_for(lambda: station.count("nodes WHERE heartbeat LIKE '%sequence\":21%'"), "a beat")
        beat = Heartbeat.from_bytes(station.query("SELECT heartbeat FROM nodes")[0][0].encode())
        assert 0 < beat.failures < 8 and station.count("frames") == 21 - beat.failures
    assert f"{beat.failures} lost" in said and "damaged" in beat.last_failure


def test_a_card_with_a_blank_page_is_read_and_written_on(tmp_path):
    whole, card, setup = tmp_path / "whole", tmp_path / "card", Setup("bed", (0, 0, 1, 1), ())

    def keep(folder, numbers):
        with contextlib.closing(Keeper(folder, setup, 1e8, 0)) as keeper:
            entries = [Entry(7, n, Moment.dated(1.7e9 + n), [bytes([n]) * 444]) for n in numbers]
            return [keeper.keep(entry, picture_of(1000), False) for entry in entries]

    keep(whole, range(30))
    reports = []
    for page in blanked(whole, card, "frames.db"):
        reports += filter(None, keep(card, [30, 31]))
        with open_card(card) as opened:
            numbers = [frame.sequence for frame in opened.frames]
            assert all(opened.packets(f) == [bytes([f.sequence]) * 444] for f in opened.frames)
        assert len(numbers) >= 32 - PAGE // 444 and numbers[-2:] == [30, 31], page
    assert reports and all("frames.db was damaged" in report for report in reports)
