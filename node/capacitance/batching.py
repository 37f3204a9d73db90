"""Gathering rows into batches: full ones from a fast sensor, and no delay for a slow one."""

import dataclasses
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from node.capacitance.rows import Row
from node.protocol.batch import Batch, max_rows
from node.source import Capture
from node.support.clock import Moment

MAX_DELAY_SECONDS = 0.2


class TimedRow(NamedTuple):
    row: Row
    time: float
    """When it was measured, in Unix seconds. NaN stands for now."""
    remember: dict[str, bytes]


class Batcher:
    """`report(reason, count)` hears of faulty lines together, since it writes to the disk."""

    def __init__(self, report: Callable[[str, int], None]) -> None:
        self.first_fault: str | None = None
        self._report, self._next_report = report, 0.0
        self._unreported: list[str] = []
        self._faults = 0
        self.rows = 0
        self._waiting: list[TimedRow] = []
        self._due = 0.0

    def fault(self, reason: str) -> None:
        self.first_fault = self.first_fault or reason
        self._faults += 1
        self._unreported.append(reason)

    def batches(self, rows: Iterable[TimedRow | None]) -> Iterator[Capture]:
        """None means that nothing has come for a moment."""
        for timed in rows:
            if self._unreported and time.monotonic() >= self._next_report:
                self._report_faults()
            if timed and self._waiting and _form(timed) != _form(self._waiting[0]):
                yield self._flush()
            if timed:
                self._add(timed)
            if self._waiting and (
                len(self._waiting) >= max_rows(len(self._waiting[0].row.values))
                or time.monotonic() >= self._due
            ):
                yield self._flush()
        if self._unreported:
            self._report_faults()
        if self._waiting:
            yield self._flush()

    def _report_faults(self) -> None:
        (first, *rest), self._unreported = self._unreported, []
        self._report(f"{first}, and {len(rest)} more are faulty" if rest else first, 1 + len(rest))
        self._next_report = time.monotonic() + 1

    def _add(self, timed: TimedRow) -> None:
        now = time.time()
        if not self._waiting:
            self._due = time.monotonic() + MAX_DELAY_SECONDS
        possible = max(0, now - 9e8) <= timed.time <= now
        self._waiting.append(timed if possible else timed._replace(time=now))
        self.rows += 1

    def _flush(self) -> Capture:
        waiting, faults, self._waiting, self._faults = self._waiting, self._faults, [], 0
        last = waiting[-1]
        batch = Batch(
            values=np.array([timed.row.values for timed in waiting]),
            ages=np.array([last.time - timed.time for timed in waiting]),
            stamps=np.array([timed.row.stamp for timed in waiting]),
            named=last.row.named,
            faults=faults,
        )
        moment = dataclasses.replace(Moment.ago(max(0.0, time.time() - last.time)), clock=last.time)
        return Capture([batch.to_bytes()], last.remember, moment=moment)


def _form(timed: TimedRow) -> tuple[int, bool]:
    return len(timed.row.values), timed.row.named
