"""Noticing a call that never returns, as on a dead network share or a stuck driver."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from node.errors import SparsefieldError

T = TypeVar("T")

MAX_HUNG = 6
GRACE_SECONDS = 1.0


class StuckError(SparsefieldError):
    """Only a new process can help."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        """A call that keeps to `seconds` by itself is given time to say why it failed."""
        self._seconds = seconds
        self._hung: list[threading.Thread] = []

    def run(self, name: object, call: Callable[[], T]) -> T:
        result: Future[T] = Future()

        def work() -> None:
            try:
                result.set_result(call())
            except Exception as error:
                result.set_exception(error)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        thread.join(self._seconds + GRACE_SECONDS)
        if result.done():
            return result.result()
        self._hung = [each for each in self._hung if each.is_alive()] + [thread]
        if len(self._hung) >= MAX_HUNG:
            raise StuckError(f"{name}: {MAX_HUNG} captures have hung and cannot be ended")
        raise SparsefieldError(f"{name}: no answer in {self._seconds:g} s")
