"""Loggers' times, however they are written."""

import datetime
import time

import numpy as np
import pytest

from node.capacitance.source import InputSettings, capture
from node.errors import SparsefieldError
from node.protocol.batch import Batch
from tests.node.test_capacitance import Notes, line, parse

NOON = datetime.datetime(2018, 11, 26, 12, 33, 40, tzinfo=datetime.UTC).timestamp()


@pytest.fixture(autouse=True)
def berlin(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


def sent(path, texts, notes=None, **settings):
    """The time that the station would give each row."""
    with path.open("a") as file:
        file.writelines(f"{text},{line(k + 1)}\n" for k, text in enumerate(texts))
    notes, times = notes or Notes(), []
    for each in capture(InputSettings(path, **settings), notes):
        notes.notes.update(each.remember)
        times += list(each.moment.clock - Batch.from_bytes(each.packets[0]).ages.astype(float))
    return np.array(times)


@pytest.mark.parametrize(
    ("text", "fraction"),
    [
        ("2018.11.26-13:33:40.250", 0.25),
        ("2018/11/26 13:33:40", 0),
        ("2018-11-26_13-33-40", 0),
        ("26.11.2018;13:33:40,5", 0.5),
        ("26/11/2018 13:33", -40),
        ("11/26/2018 1:33:40 PM", 0),
        ("26-Nov-2018 12:33:40 UTC", 0),
        ("7;2018-11-26 14:33:40+02:00", 0),
        ("20181126133340", 0),
        (f"{NOON:.0f}250", 0.25),
        (f"{NOON + 0.5}", 0.5),
    ],
)
def test_a_date_is_read_in_any_usual_form(text, fraction):
    (row,), faults = parse(f"{text};{line(separator=';')}")
    assert row.stamp == pytest.approx(NOON + fraction, abs=1e-3) and not faults


def test_unix_milliseconds_need_no_unit_in_the_header():
    header = "timestamp," + ",".join(f"ch{k}" for k in range(28))
    assert parse(f"{header}\n{NOON:.0f}000,{line()}")[0][0].stamp == NOON


def test_a_spreadsheets_day_numbers_are_not_taken_as_seconds_in_silence():
    header = "time," + ",".join(f"ch{k}" for k in range(28))
    _, (fault,) = parse(f"{header}\n45376.47,{line()}\n45376.48,{line()}")
    assert "format that column as dates" in fault


def test_a_time_that_cannot_be_read_is_reported_once():
    rows, faults = parse("\n".join([f"Nov 26 13:33:40 2018,{line()}"] * 3))
    assert len(rows) == 3 and len(faults) == 1 and "cannot be read: Nov 26" in faults[0]


@pytest.mark.parametrize(
    ("dates", "order", "month"),
    [
        (["01/02/2024", "25/02/2024"], None, 2),
        (["01/02/2024", "01/03/2024"], None, 1),
        (["01/02/24", "02/02/24"], None, 2),
        (["24/02/01", "24/02/02"], None, 2),
        (["01/02/2024"], "mdy", 1),
    ],
)
def test_the_order_of_day_and_month_comes_from_the_whole_file(tmp_path, dates, order, month):
    times = sent(tmp_path / "log.csv", [f"{date} 10:00" for date in dates], date_order=order)
    assert time.localtime(times[0])[:2] == (2024, month)


def test_a_date_that_stays_in_doubt_is_refused(tmp_path):
    with pytest.raises(SparsefieldError, match=r"line 1: .*--date-order dmy for 2024-02-01 or mdy"):
        sent(tmp_path / "log.csv", ["01/02/2024 10:00"])


@pytest.mark.parametrize("minutes", [20, 60])
@pytest.mark.parametrize("restart", [False, True])
def test_the_hour_that_comes_twice_keeps_its_order(tmp_path, minutes, restart):
    start = datetime.datetime(2025, 10, 25, 23, tzinfo=datetime.UTC).timestamp()
    true = start + 60 * np.arange(0, 240, minutes)
    texts = [time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(each)) for each in true]
    notes, parts = Notes(), [[text] for text in texts] if restart else [texts]
    times = np.concatenate([sent(tmp_path / "log.csv", part, notes) for part in parts])
    assert times == pytest.approx(true, abs=0.5, rel=0)


def test_times_of_day_go_on_past_midnight(tmp_path):
    times = sent(tmp_path / "log.csv", ["23:00:00", "05:00:00", "23:30:00", "00:30:00"])
    assert times - time.time() == pytest.approx(-3600 * np.array([25.5, 19.5, 1, 0]), abs=5)


@pytest.mark.parametrize("lead", [600, 400 * 86400])
def test_a_clock_that_is_ahead_is_corrected_and_reported(tmp_path, lead):
    true, notes = time.time() - np.array([900, 600, 300, 0]), Notes()
    times = sent(tmp_path / "log.csv", [f"{each + lead:.3f}" for each in true], notes)
    assert times == pytest.approx(true, abs=2, rel=0) and "s ahead" in notes.faults[0]
