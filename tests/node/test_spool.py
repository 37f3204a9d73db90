import dataclasses
import sqlite3

import numpy as np
import pytest

from node.errors import SparsefieldError
from node.support.clock import Moment
from node.transport.spool import Spool


def test_frames_numbers_and_notes_outlast_a_restart(tmp_path):
    spool = Spool(tmp_path, 10**6)
    for number in range(3):
        spool.add(1, [b"a", bytes([number])], Moment.ago(0), {"offset": bytes([number])})
    spool.remove([1, 2])
    spool.close()
    again = Spool(tmp_path, 10**6)
    again.add(1, [b"new"], Moment.ago(0), {})
    assert (again.epoch, again.oldest(9), again.recall("offset")) == (spool.epoch, [0, 3], b"\2")
    assert again.envelope(0, True).packets == [b"a", b"\0"]
    assert [again.envelope(sequence, True).back for sequence in (0, 3)] == [0, 3]


def test_a_full_spool_thins_the_oldest_evenly_counts_them_and_says_so(tmp_path, caplog):
    spool = Spool(tmp_path, 100_000)
    for _ in range(1000):
        spool.add(1, [bytes(666)], Moment.ago(0), {})
        spool.thin()
        assert spool.used_bytes() <= 100_000
    kept = spool.oldest(1000)
    steps = np.diff(kept)
    assert kept[0] == 0 and kept[-10:] == list(range(990, 1000))
    assert len(kept) > 50 and steps.max() <= 2 * np.median(steps[: len(steps) // 2])
    assert spool.counters().thinned == 1000 - len(kept)
    assert "thinned out" in caplog.text
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 100_000 + 500_000


def test_age_ignores_the_clock_and_is_unknown_after_a_reboot():
    moment = dataclasses.replace(Moment.ago(100), clock=0.0)
    assert 100 <= moment.age() < 200
    assert dataclasses.replace(moment, boot="another").age() is None


def test_a_newer_spool_is_refused(tmp_path):
    sqlite3.connect(tmp_path / "spool.db").execute("PRAGMA user_version = 9").connection.close()
    with pytest.raises(SparsefieldError, match="format 9"):
        Spool(tmp_path, 10**6)
