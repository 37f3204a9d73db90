"""The one thread that writes arrivals to disk, many to a commit, and then confirms them."""

import collections
import dataclasses
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from basestation.ingest.arrivals import Arrival
from basestation.ingest.limits import Limits
from basestation.ingest.rate_limit import RateLimit
from basestation.ingest.recorder import Recorder, Tally
from basestation.store import eras
from basestation.store.database import connect, savepoint, transaction
from basestation.store.room import check_room
from basestation.support.vitals import Vitals
from node.protocol.envelope import Envelope
from node.support.service import SparingLog

log = logging.getLogger(__name__)

_BATCH = 256


class Inbox(threading.Thread):
    """Any link may `offer` arrivals, from any thread."""

    def __init__(
        self,
        store: Path,
        limits: Limits,
        vitals: Vitals,
        on_stored: Callable[[Iterable[tuple[int, int]]], None],
    ) -> None:
        super().__init__(name="inbox", daemon=True)
        self.on_recovery: list[Callable[[], None]] = []
        self._store, self._vitals, self._on_stored = store, vitals, on_stored
        self._db = connect(store)
        self._recorder = Recorder(self._db, limits)
        self._rate_limit = RateLimit(limits.messages_a_second)
        self._waiting: collections.deque[Arrival] = collections.deque()
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._sparing = SparingLog(log)

    def offer(self, arrival: Arrival) -> bool:
        """Returns at once. False means that it was put off for load, and will not be settled."""
        with self._changed:
            if not self._closing.is_set() and self._rate_limit.take(arrival):
                self._waiting.append(arrival)
                self._changed.notify()
                return True
        self._vitals.count("put_off")
        if not self._closing.is_set():
            self._sparing.warn("load", f"messages from {arrival.node} are put off for load")
        return False

    def close(self) -> None:
        """Store and confirm what is waiting, then stop."""
        with self._changed:
            self._closing.set()
            self._changed.notify()
        self.join(20)

    def run(self) -> None:
        while True:
            self._vitals.beat("inbox")
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closing.is_set(), 1)
                batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), _BATCH))]
            if self._closing.is_set() and not batch:
                break
            if batch and not self._store_patiently(batch):
                break
            with self._changed:
                for arrival in batch:
                    self._rate_limit.release(arrival)
        self._db.close()

    def _store_patiently(self, batch: list[Arrival]) -> bool:
        while True:
            self._vitals.beat("inbox")
            try:
                check_room(self._store.parent)
                tally, done = self.write(batch)
                break
            except (sqlite3.OperationalError, OSError) as error:
                problem = f"cannot write {self._store}: {error}. Nothing is confirmed until it can"
                self._vitals.report("disk", problem)
            if self._closing.wait(1):
                return False
        for outcome, count in tally.outcomes.items():
            self._vitals.count(outcome, count)
        for settle in {arrival.settle for arrival in done}:
            settle([arrival for arrival in done if arrival.settle == settle])
        for arrival in tally.lacking:
            arrival.refuse(arrival)
        self._on_stored(tally.to_solve)
        if self._vitals.clear("disk"):
            for callback in self.on_recovery:
                callback()
        return True

    def write(self, batch: list[Arrival]) -> tuple[Tally, list[Arrival]]:
        """In one commit. Returns those that may be confirmed too."""
        tally = Tally()
        with transaction(self._db):
            # The clock may have stepped while they waited.
            origin = eras.tick(self._db).end - time.monotonic()
            batch = [dataclasses.replace(each, received=origin + each.came) for each in batch]
            done = [arrival for arrival in batch if self._record(arrival, tally)]
        return tally, done

    def _record(self, arrival: Arrival, tally: Tally) -> bool:
        try:
            with savepoint(self._db):
                return self._recorder.record(arrival, tally)
        except Exception as error:
            # The store's own faults are not the message's: it must not be confirmed.
            if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
                raise sqlite3.OperationalError(error) from None
            data = arrival.content.to_bytes() if isinstance(arrival.content, Envelope) else b""
            self._recorder.set_aside(arrival, f"it could not be stored: {error!r}", data, tally)
            return True
