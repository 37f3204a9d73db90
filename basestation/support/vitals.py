"""How the running station is: its counters, its faults, and whether its threads are turning."""

import logging
import threading
import time
from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, ProcessCollector

log = logging.getLogger(__name__)

_STALL_SECONDS = 90
_OUTCOMES = (
    "stored",
    "merged",
    "duplicate",
    "rejected",
    "put_off",
    "heartbeat",
    "passed_over",
    "lacking",
)


class Vitals:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._messages = self._counter("messages", "Messages by what became of them", "outcome")
        self.solved = self._counter("frames_solved", "Frames solved", "kind")
        self.solving = self._counter("solve_seconds", "Time spent solving frames", "kind")
        self.restarts = self._counter("restarts", "Child processes replaced", "process")
        self.deleted = self._counter("frames_deleted", "Frames deleted by retention")
        for outcome in _OUTCOMES:
            self.count(outcome, 0)
        self._lock = threading.Lock()
        self._problems: dict[str, str] = {}
        self._beats: dict[str, float] = {}
        self._watched: list[Callable[[], str | None]] = []

    def count(self, outcome: str, count: int = 1) -> None:
        self._messages.labels(outcome).inc(count)

    def report(self, subject: str, problem: str) -> None:
        """Logged when it begins, and shown by /healthz until it is cleared."""
        with self._lock:
            new = subject not in self._problems
            self._problems[subject] = problem
        if new:
            log.error("%s", problem)

    def clear(self, subject: str) -> bool:
        with self._lock:
            cleared = self._problems.pop(subject, None) is not None
        if cleared:
            log.info("%s: working again", subject)
        return cleared

    def watch(self, problem: Callable[[], str | None]) -> None:
        """/healthz asks `problem` each time."""
        self._watched.append(problem)

    def problems(self) -> list[str]:
        with self._lock:
            problems = list(self._problems.values())
        problems += filter(None, (problem() for problem in self._watched))
        return problems + [f"the {name} thread has stalled" for name in self.stalled()]

    def beat(self, thread: str) -> None:
        self._beats[thread] = time.monotonic()

    def stalled(self) -> list[str]:
        since = time.monotonic() - _STALL_SECONDS
        return [name for name, last in self._beats.copy().items() if last < since]

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"sparsefield_{name}", meaning, labels, registry=self.registry)
