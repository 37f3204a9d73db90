"""Whose turn it is: nodes with queued frames go round, one worker to a node at a time."""

import dataclasses
import threading
import time
from collections.abc import Iterable

Key = tuple[int, int]
"""Node and kind."""

_TURN_SECONDS = 0.5


@dataclasses.dataclass
class Pace:
    """What the rota has learnt of a node. Only the worker that has the node changes it."""

    batch: int = 1
    preview_after: float = 0.0
    rest_until: float = 0.0

    def solved(self, frames: int, seconds: float, largest: int) -> None:
        """Keep turns short, so that a slow node does not hold up the others."""
        self.batch = max(1, min(largest, int(_TURN_SECONDS * frames / max(seconds, 1e-6))))

    def previewed(self, seconds: float) -> None:
        """Previews take at most a fifth of the node's time."""
        self.preview_after = time.monotonic() + max(1.0, 4 * seconds)

    def rest(self, seconds: float) -> None:
        self.rest_until = time.monotonic() + seconds


class Rota:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._line: dict[Key, None] = {}
        self._busy: set[Key] = set()
        self._paces: dict[Key, Pace] = {}

    def add(self, keys: Iterable[Key]) -> None:
        with self._changed:
            self._line.update(dict.fromkeys(keys))
            self._changed.notify_all()

    def take(self, timeout: float) -> tuple[Key, Pace] | None:
        with self._changed:
            key = self._changed.wait_for(self._first_free, timeout)
            if key is None:
                return None
            del self._line[key]
            self._busy.add(key)
            return key, self._paces.setdefault(key, Pace())

    def give_back(self, key: Key, again: bool) -> None:
        with self._changed:
            self._busy.remove(key)
            if again or key in self._line:
                self._line.pop(key, None)
                self.add([key])

    def _first_free(self) -> Key | None:
        now = time.monotonic()
        for key in self._line:
            resting = key in self._paces and self._paces[key].rest_until > now
            if key not in self._busy and not resting:
                return key
        return None
