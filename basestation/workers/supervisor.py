"""A thread that feeds one worker process, and replaces it when it crashes or hangs."""

import contextlib
import logging
import multiprocessing
import sqlite3
import threading
import time
from typing import Any

from basestation.config import Config
from basestation.kinds import KINDS
from basestation.store import queue
from basestation.store.database import connect, store_path, transaction
from basestation.store.nodes import node_name
from basestation.support.children import end_child, start_child
from basestation.support.vitals import Vitals
from basestation.workers.rota import Key, Pace, Rota
from basestation.workers.worker import Outcome, work
from node.support.service import SparingLog

log = logging.getLogger(__name__)

_REST_SECONDS = 3.0
_START_SECONDS = 120.0


class _WorkerLostError(Exception):
    pass


class Supervisor(threading.Thread):
    def __init__(
        self, name: str, config: Config, rota: Rota, vitals: Vitals, stop: threading.Event
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._config, self._rota, self._vitals, self._stopping = config, rota, vitals, stop
        self._store = store_path(config.data)
        self._sparing = SparingLog(log)

    def run(self) -> None:
        with contextlib.closing(connect(self._store, durable=False)) as self._db:
            while not self._stopping.is_set():
                self._pipe, theirs = multiprocessing.Pipe()
                self._process = start_child(work, theirs, self._store, self._config)
                theirs.close()
                try:
                    self._receive(_START_SECONDS)
                    self._feed()
                except _WorkerLostError as error:
                    if not self._stopping.is_set():
                        log.error("%s %s, and is replaced", self.name, error)
                        self._vitals.restarts.labels("worker").inc()
                finally:
                    end_child(self._process)
                    self._pipe.close()
                self._stopping.wait(0.5)

    def _feed(self) -> None:
        while not self._stopping.is_set():
            self._vitals.beat(self.name)
            if self._pipe.poll():
                raise _WorkerLostError("has ended")
            if taken := self._rota.take(0.25):
                key, pace = taken
                again = True
                try:
                    again = self._take_turn(key, pace)
                except sqlite3.OperationalError as error:
                    self._sparing.warn("store", f"{self._store}: {error}")
                    pace.rest(_REST_SECONDS)
                finally:
                    self._rota.give_back(key, again)

    def _take_turn(self, key: Key, pace: Pace) -> bool:
        """Returns whether there was anything to do."""
        kind = KINDS[key[1]]
        started = time.monotonic()
        previews = kind.previews and started >= pace.preview_after
        turn = queue.next_turn(self._db, *key, time.time(), pace.batch, previews)
        if turn is None:
            return False
        try:
            with contextlib.suppress(ConnectionError):
                self._pipe.send(turn)
            outcome, problem = self._receive(self._config.station.limits.solve_seconds)
        except _WorkerLostError as error:
            if not self._stopping.is_set():
                # A hung worker may hold the store's lock, so it goes first.
                end_child(self._process)
                with contextlib.suppress(sqlite3.OperationalError):
                    self._record(turn, Outcome.CRASHED, f"the worker {error}")
            raise
        seconds = time.monotonic() - started
        self._vitals.solving.labels(kind.name).inc(seconds)
        if turn.preview:
            pace.previewed(seconds)
        elif outcome is Outcome.SOLVED:
            pace.solved(len(turn.frames), seconds, kind.batch)
            self._vitals.solved.labels(kind.name).inc(len(turn.frames))
        if outcome is Outcome.BLOCKED:
            pace.rest(_REST_SECONDS)
        if outcome is not Outcome.SOLVED:
            self._record(turn, outcome, problem)
        return True

    def _record(self, turn: queue.Turn, outcome: Outcome, problem: str) -> None:
        node = node_name(self._db, turn.node_id)
        verb = "wait" if outcome is Outcome.BLOCKED else "failed"
        self._sparing.warn(f"{node} {verb}", f"{node}: frames {verb}: {problem}")
        with transaction(self._db):
            if outcome is Outcome.BLOCKED:
                queue.set_problem(self._db, turn.node_id, problem)
            else:
                queue.mark_attempt(self._db, turn, problem, final=outcome is Outcome.REFUSED)

    def _receive(self, seconds: float) -> Any:
        deadline = time.monotonic() + seconds
        try:
            while not self._pipe.poll(0.25):
                self._vitals.beat(self.name)
                if self._stopping.is_set() or time.monotonic() > deadline:
                    raise _WorkerLostError(f"gave no answer in {seconds:g} s")
            return self._pipe.recv()
        except (EOFError, ConnectionError):
            raise _WorkerLostError("has ended") from None
