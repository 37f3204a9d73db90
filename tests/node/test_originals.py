import contextlib
import io
import shutil
import sqlite3

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from basestation.admin.importing.reader import open_card
from node.cameras.originals import Keeper
from node.crop import WHOLE
from node.errors import SparsefieldError
from node.pictures import list_pictures
from node.pictures.dates import picture_time
from node.protocol.card import Entry, Setup
from node.support.clock import Moment
from tests.capturing import capture
from tests.processes import write_pictures

START = 1_750_000_000
SETUP = Setup("cam", WHOLE, ("bed",))


def picture_of(size):
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "JPEG")
    return file.getvalue().ljust(size, b"\0")


def entry_of(number, packet=100):
    return Entry(7, number, Moment.dated(START + 600 * number), [bytes(packet)])


def keep(folder, numbers, cap=1e6, size=20_000, packet=100, dark=lambda _: False):
    with contextlib.closing(Keeper(folder, SETUP, cap, 256_000_000)) as keeper:
        return [
            keeper.keep(entry_of(number, packet), picture_of(size), dark(number))
            for number in numbers
        ]


def kept(folder):
    return [round(picture_time(path).time - START) // 600 for path in list_pictures([folder])]


def size_of(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


def test_a_full_card_keeps_the_whole_season_evenly_and_every_packet(tmp_path):
    keep(tmp_path, range(100))
    keep(tmp_path, range(100, 200))
    numbers = kept(tmp_path)
    assert 0.7e6 < size_of(tmp_path) <= 1e6
    assert (numbers[0], numbers[-1]) == (0, 199)
    assert max(np.diff(numbers)) < 2 * 200 / len(numbers)
    assert len({number % 8 for number in numbers}) == 8
    with open_card(tmp_path) as card:
        assert [frame.sequence for frame in card.frames] == list(range(200))


def test_dark_pictures_go_first(tmp_path):
    keep(tmp_path, range(80), 1.2e6, dark=lambda number: number % 2)
    assert set(range(0, 80, 2)) < set(kept(tmp_path)) < set(range(80))


@settings(max_examples=10)
@given(st.lists(st.tuples(st.integers(700, 300_000), st.integers(1, 16_000)), min_size=8))
def test_the_cap_holds_whatever_the_sizes(tmp_path_factory, sizes):
    folder = tmp_path_factory.mktemp("card")
    with contextlib.closing(Keeper(folder, SETUP, 500_000, 0)) as keeper:
        for number, (size, packet) in enumerate(sizes):
            keeper.keep(entry_of(number, packet), picture_of(size), False)
            assert size_of(folder) <= 500_000


def test_a_users_files_are_never_deleted_and_moved_pictures_leave_room(tmp_path):
    own = [tmp_path / "20200101T000000Z-000007-000001.jpg", tmp_path / "notes.txt"]
    keep(tmp_path, range(40), cap=1.2e6)
    for path in list_pictures([tmp_path]):
        path.unlink()
    for path in own:
        path.write_bytes(b"mine")
    keep(tmp_path, range(40, 80), cap=1.2e6)
    assert kept(tmp_path)[1:] == list(range(40, 80))
    keep(tmp_path, range(80, 90), cap=500_000)
    assert [path.read_bytes() for path in own] == [b"mine"] * 2


def test_originals_leave_the_spool_its_room_and_give_way_on_a_full_disk(tmp_path, monkeypatch):
    def disk(free):
        def usage(_):
            return shutil._ntuple_diskusage(10**9, 0, free - size_of(tmp_path))

        monkeypatch.setattr(shutil, "disk_usage", usage)

    disk(256_000_000 + 50_000_000 + 500_000)
    keep(tmp_path, range(50), cap=1e9)
    assert 200_000 < size_of(tmp_path) <= 500_000
    disk(10_000_000)
    first, second = keep(tmp_path, [50, 51], cap=1e9)
    assert "nearly full" in first and second is None and not kept(tmp_path)
    with open_card(tmp_path) as card:
        assert len(card.frames) == 50


def test_a_card_that_lost_power_during_a_write_is_read_and_written_on(tmp_path):
    card, cut = tmp_path / "card", tmp_path / "cut"
    with contextlib.closing(Keeper(card, SETUP, 1e6, 0)) as keeper:
        for number in range(6):
            keeper.keep(entry_of(number), picture_of(1000), False)
            with open_card(card) as running:
                assert len(running.frames) == number + 1
            if number == 4:
                shutil.copytree(card, cut)
        # The sixth frame's write reached the card but for its last bytes.
        whole, before = (card / "frames.db-wal").read_bytes(), (cut / "frames.db-wal").read_bytes()
    assert whole.startswith(before) and len(whole) > len(before)
    (cut / "frames.db-wal").write_bytes(whole[:-100])
    (cut / ".sparsefield-partial").write_bytes(b"half")
    before = {path: path.read_bytes() for path in cut.iterdir()}
    with open_card(cut) as opened:
        assert [opened.packets(frame) for frame in opened.frames] == [[bytes(100)]] * 5
    assert {path: path.read_bytes() for path in cut.iterdir()} == before
    assert keep(cut, [5]) == [None]
    assert kept(cut) == list(range(6)) and len(list(cut.iterdir())) == 7


def test_a_card_of_another_format_is_left_alone_and_frames_are_still_sent(tmp_path):
    state, pictures = tmp_path / "state", write_pictures(tmp_path / "in", 2)
    (state / "originals").mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(state / "originals/frames.db")) as db:
        db.execute("PRAGMA user_version = 2")
    done = capture(state, "--camera", pictures)
    assert len(done.frames) == 2 and "format 2" in done.last_failure and not done.error
    with pytest.raises(SparsefieldError, match="format 2"), open_card(state):
        pass


def test_originals_can_be_turned_off_and_are_not_fed_back(tmp_path):
    state, pictures = tmp_path / "state", write_pictures(tmp_path / "in", 1)
    assert capture(state, "--camera", pictures, "--originals-mb", 0).frames
    assert not (state / "originals").exists()
    done = capture(state, "--camera", pictures, camera=f'originals.path = "{pictures}"')
    assert "keeps its originals" in str(done.error)


def test_pictures_taken_off_the_card_leave_room_and_stay_listed(tmp_path):
    with contextlib.closing(Keeper(tmp_path, SETUP, 1e6, 256_000_000)) as keeper:
        for number in range(80):
            if number == 60:
                moved = list_pictures([tmp_path])
                for path in moved:
                    path.unlink()
            keeper.keep(entry_of(number), picture_of(20_000), False)
    assert kept(tmp_path) == list(range(60, 80))
    with contextlib.closing(sqlite3.connect(tmp_path / "frames.db")) as index:
        assert index.execute("SELECT count(*) FROM pictures").fetchone()[0] == len(moved) + 20
