import os
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from node.capacitance.rows import RowParser
from node.capacitance.source import InputSettings, capture
from node.capacitance.stamps import Stamps
from node.errors import PacketError, SparsefieldError
from node.protocol.batch import MAX_BYTES, Batch, max_rows
from node.protocol.pairs import upper_order, usual_counts

VALUES = np.arange(28) / 4 + 0.125
NAMES = [f"c{a}_{b}" for a, b in upper_order(8)]


def line(scale=1, separator=","):
    return separator.join(map(str, scale * VALUES))


def parse(text):
    faults = []
    return RowParser(usual_counts(), faults.append, Stamps()).parse(
        text.encode().splitlines()
    ), faults


class Notes:
    """What a node's spool is to a source."""

    def __init__(self, once=True):
        self.once, self.stop, self.notes, self.faults = once, threading.Event(), {}, []
        self.recall = self.notes.get

    def failed(self, reason, count=1):
        self.faults.append(reason)

    def batches(self, path, **settings):
        for captured in capture(InputSettings(Path(path), **settings), self):
            self.notes.update(captured.remember)
            yield Batch.from_bytes(captured.packets[0])

    def scales(self, path):
        return [row[0] / VALUES[0] for batch in self.batches(path) for row in batch.values]


@pytest.mark.parametrize(
    "text",
    [
        line(),
        line(separator=", ") + ",",
        "\ufeff" + line(separator="\t") + "\r\n",
        line() + ",ok\nTotal," + line(),
        ",".join(f"ch{k}" for k in range(28)) + ",volts\n" + line() + ",3.3",
        "F 17 " + line(separator="  "),
        "$" + line(),
        "ECT8:" + line(separator=" "),
        "\x02" + line(separator=";"),
        "Run 3\n\n# a note\n" + line(separator=";").replace(".", ","),
        line(separator=" ").replace(".", ","),
        '"' + line(separator='";"').replace(".", ",") + '"',
        "2027-01-02 10:00:00,A," + line(),
        ",".join(map(str, range(28))) + "\n" + line(),
        "T;" + ";".join(NAMES).upper() + ";note\n0,5;" + line(separator=";") + ";wet",
        ",".join(NAMES[::-1]) + "\n" + ",".join(line().split(",")[::-1]),
    ],
)
def test_a_row_is_read_however_it_was_saved(text):
    (row,), faults = parse(text)
    assert (row.values == VALUES).all() and not faults


def test_the_time_is_taken_only_from_a_column_that_is_known_to_be_one():
    header = "time (ms)," + ",".join(NAMES)
    assert parse(f"{header}\n1500,{line()}")[0][0].stamp == 1.5
    assert parse(f"2001-09-09T01:46:40Z,{line()}")[0][0].stamp == 1e9
    assert np.isnan(parse(f"1500,{line()}")[0][0].stamp)


def test_a_short_line_or_a_nan_costs_only_itself_and_is_counted():
    rows, faults = parse("\n".join([line()[:70], line(), line().replace("0.375", "nan"), line()]))
    assert [np.isnan(row.values).sum() for row in rows] == [0, 1, 0]
    assert [fault[:6] for fault in faults] == ["line 1", "line 3"]


def test_a_marker_is_what_starts_every_line_and_a_garbled_digit_is_none():
    rows, _ = parse("\n".join([">" + line(), ">" + line(2), "x" + line(16)[1:], line(), line()]))
    np.testing.assert_array_equal(
        [row.values[0] for row in rows], [0.125, 0.25, np.nan] + [0.125] * 2
    )


@pytest.mark.parametrize("mark", ",.")
@pytest.mark.parametrize("grouped_first", [True, False])
def test_a_grouped_number_among_whole_counts_is_refused_in_any_row(mark, grouped_first):
    counts, grouped = ";".join(["987"] * 28), ";".join([f"1{mark}234"] * 28)
    with pytest.raises(SparsefieldError, match=f"line 2: 1{mark}234 may have"):
        parse(f"{grouped}\n{counts}" if grouped_first else f"{counts}\n{grouped}")
    rows, _ = parse(f"0{mark}5;{counts[4:]}\n{grouped}")
    assert rows[1].values[0] == 1.234


def test_an_ambiguous_number_or_an_incomplete_header_is_refused():
    with pytest.raises(SparsefieldError, match="line 1: 1,234 may have"):
        parse(";".join(["987", "1,234"] * 14))
    with pytest.raises(SparsefieldError, match=r"none for \(1,3\)"):
        parse(",".join(NAMES[:1] + NAMES[2:]))


@given(st.lists(st.text('0123456789.,;e- \t"nac_:T', max_size=80), max_size=4))
def test_no_noise_on_the_line_harms_the_rows_after_it(noise):
    rows, _ = parse("\n".join([line(), *noise, line(2)]))
    assert (rows[-1].values == 2 * VALUES).all()


@given(arrays(np.float32, st.tuples(st.integers(1, 20), st.just(28))), st.booleans())
def test_a_batch_comes_back_as_it_was_sent(values, named):
    times = np.arange(len(values), dtype=float)
    batch = Batch.from_bytes(Batch(values, times[::-1], times, named, 3).to_bytes())
    np.testing.assert_array_equal(batch.values, values)
    assert (batch.named, batch.faults, list(batch.ages)) == (named, 3, list(batch.stamps[::-1]))


def test_a_damaged_batch_is_refused_and_the_largest_fits_a_packet():
    good = Batch(VALUES[None], np.zeros(1), np.zeros(1)).to_bytes()
    timeless = Batch(VALUES[None], np.array([np.nan]), np.zeros(1)).to_bytes()
    for bad in (b"", good[:-1], good + b"0", b"\x02" + good[1:], good[:8], timeless):
        with pytest.raises(PacketError):
            Batch.from_bytes(bad)
    for columns in usual_counts():
        rows = max_rows(columns)
        batch = Batch(np.zeros((rows, columns)), np.zeros(rows), np.zeros(rows))
        assert rows and len(batch.to_bytes()) <= MAX_BYTES


def test_a_file_is_taken_up_where_it_was_left_and_again_when_rewritten(tmp_path):
    path, notes = tmp_path / "log.csv", Notes()
    header = ",".join(NAMES[::-1])

    def rows(*scales):
        return "".join(",".join(line(s).split(",")[::-1]) + "\n" for s in scales)

    path.write_text(f"{header}\n{rows(1, 2)}")
    assert notes.scales(path) == [1, 2]
    assert notes.scales(path) == []
    path.write_text(f"{header}\n{rows(1, 2, 3)}")
    assert notes.scales(path) == [3]
    path.write_text(f"{header}\n{rows(4, 5, 6, 7)}")
    assert notes.scales(path) == [4, 5, 6, 7]


def test_a_line_that_is_still_being_written_is_waited_for(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(f"{line()}\n{line(2)[:-2]}")
    batches = Notes(once=False).batches(path)
    assert len(next(batches).values) == 1
    with path.open("a") as file:
        file.write(line(2)[-2:] + "\n")
    assert (next(batches).values == 2 * VALUES).all()


def test_an_array_is_sent_once_in_full_batches(tmp_path):
    np.save(tmp_path / "a.npy", np.outer(np.arange(1, 301), VALUES))
    notes = Notes()
    assert notes.scales(tmp_path / "a.npy") == list(range(1, 301))
    assert notes.scales(tmp_path / "a.npy") == []


def test_a_file_without_readings_is_an_error(tmp_path):
    (tmp_path / "a.csv").write_text("0.5," * 50)
    with pytest.raises(SparsefieldError, match="line 1 has 50 columns"):
        Notes().scales(tmp_path / "a.csv")


def test_a_serial_port_is_read_again_after_it_is_unplugged(tmp_path):
    port, notes = tmp_path / "port", Notes(once=False)

    def instrument(scale, unplug):
        ours, theirs = os.openpty()
        port.unlink(missing_ok=True)
        port.symlink_to(os.ttyname(theirs))
        plugged.set()
        while not unplug.wait(0.05):
            os.write(ours, f"{line(scale)}\r\n".encode())
        os.close(ours), os.close(theirs)

    batches = notes.batches(port, baud=9600)
    for scale in (1, 2):
        plugged, unplug = threading.Event(), threading.Event()
        thread = threading.Thread(target=instrument, args=(scale, unplug))
        thread.start()
        try:
            plugged.wait()
            batch = next(b for b in batches if b.values[-1, 0] == scale * VALUES[0])
        finally:
            unplug.set()
            thread.join()
        assert (batch.values[-1] == scale * VALUES).all()
    assert any("trying again" in fault for fault in notes.faults)
