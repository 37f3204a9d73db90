"""Every row of a logger's file is sent once, whatever the logger does to the file."""

import shutil
import threading
import time

import pytest

from tests.node.test_capacitance import NAMES, VALUES, Notes, line

HEADER = "n," + ",".join(NAMES) + "\n"


def rows(numbers):
    return "".join(f"{k},{line(k)}\n" for k in numbers)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def renames(path, k):
    if k % 20 == 1:
        for age in range(5, -1, -1):
            if (old := path.with_name(f"log.csv.{age}") if age else path).exists():
                old.rename(path.with_name(f"log.csv.{age + 1}"))
        path.write_text(HEADER)
    append(path, rows([k]))


def copies_and_truncates(path, k):
    if k % 20 == 1:
        shutil.copy(path, path.with_name(f"log-{k}.csv"))
        path.write_text(HEADER)
    append(path, rows([k]))


def keeps_30(path, k):
    path.write_text(HEADER + rows(range(max(1, k - 29), k + 1)))


def keeps_30_by_replacing(path, k):
    keeps_30(draft := path.with_name("draft"), k)
    draft.replace(path)


def deletes(path, k):
    if k == 50:
        path.unlink()
    append(path, rows([k]))


LOGGERS = [renames, copies_and_truncates, keeps_30, keeps_30_by_replacing]


@pytest.mark.parametrize("logger", [*LOGGERS, deletes])
def test_a_followed_file(tmp_path, logger):
    (path := tmp_path / "log.csv").write_text(HEADER)
    notes, got = Notes(once=False), []

    def follow():
        for batch in notes.batches(path):
            got.extend(batch.values[:, 0] / VALUES[0])

    (thread := threading.Thread(target=follow)).start()
    try:
        for k in range(1, 101):
            logger(path, k)
            deadline = time.monotonic() + 20
            # Within the logger's own limit of 30 rows, however slow this machine is.
            while k % 25 == 0 and len(got) < k and time.monotonic() < deadline:
                time.sleep(0.01)
            time.sleep(0.003)
    finally:
        notes.stop.set()
        thread.join()
    assert got == list(range(1, 101))


@pytest.mark.parametrize("logger", LOGGERS)
def test_a_node_that_runs_now_and_then(tmp_path, logger):
    (path := tmp_path / "log.csv").write_text(HEADER)
    notes, got = Notes(), []
    for k in range(1, 101):
        logger(path, k)
        time.sleep(0.02 * (k % 20 == 0))  # so that the copies differ in their times
        if k in (3, 15, 44, 70, 73, 100):
            got += notes.scales(path)
    assert got == list(range(1, 101))


@pytest.mark.parametrize("cut", [2, 40])
def test_a_half_written_last_line_waits_for_the_next_run(tmp_path, cut):
    path, notes, text = tmp_path / "log.csv", Notes(), rows([1, 1, 1])
    path.write_text(text[:-cut])
    assert notes.scales(path) == [1, 1] and "line 3 seems half written" in notes.faults[0]
    append(path, text[-cut:])
    assert [list(batch.values[0]) for batch in notes.batches(path)] == [list(VALUES)]


def test_a_whole_last_line_needs_no_end(tmp_path):
    (path := tmp_path / "log.csv").write_text(rows([1, 1]).strip())
    assert Notes().scales(path) == [1, 1]
