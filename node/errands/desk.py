"""The orders that a node holds, kept on its disk. It knows no link."""

import contextlib
import dataclasses
import json
import logging
import os
import secrets
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from node.errors import SparsefieldError
from node.protocol.orders import SHORT, TASKS, Instruction, Order, Task
from node.protocol.replies import MOST_PIECES, Capacity, Piece, Result, Standing, shard_of
from node.sensing.erasure import MAX_SHARDS
from node.support.files import replacing
from node.support.toml_settings import build

log = logging.getLogger(__name__)

FOLDER = "errands"
_INDEX = "errands.json"
_MOST_TRIES = 5
_REASON_BYTES = 240
_NICENESS = 10
_MOST_RESULT_BYTES = 1_100_000


class Control(Protocol):
    """What a station can have a source do."""

    is_off: bool
    sleeps: bool

    def report(self) -> dict[str, Any]:
        """As `Standing.settings`."""

    def carry_out(self, task: Task, most_bytes: int) -> bytes:
        """Raises `SparsefieldError` with a reason for the station's user."""


@dataclasses.dataclass
class Errand:
    label: int
    kind: int
    body: str
    """In hexadecimal."""
    tries: int = 0
    needed: int = 0
    """How many pieces its result is cut into. 0 until the first is sent."""
    sent: int = 0
    owed: int = 0
    """On a radio, how many more are to go before the station is asked."""


@dataclasses.dataclass
class _Index:
    format: int = 1
    serial: int = dataclasses.field(default_factory=lambda: secrets.randbelow(SHORT))
    """It starts at random, so that no order outlives a lost index."""
    errands: tuple[Errand, ...] = ()


class Desk:
    """Only `work` may be called from a second thread. Writing raises `OSError`."""

    def __init__(self, state: Path, epoch: int, control: Control) -> None:
        self.piece_bytes = 1 << 16
        """The most that the link's pieces hold, which limits a result."""
        self._folder, self._epoch, self._control = state / FOLDER, epoch % SHORT, control
        self._lock, self._has_work = threading.RLock(), threading.Event()
        try:
            self._index = build(_Index, json.loads((self._folder / _INDEX).read_bytes()), Path())
        except (OSError, ValueError, SparsefieldError):
            self._index = _Index()  # The station asks again for what it still wants.
            with contextlib.suppress(OSError):
                (self._folder / _INDEX).unlink()
        if control.is_off:
            self._index.errands = ()

    @property
    def errands(self) -> list[Errand]:
        """The most urgent first."""
        return sorted(self._index.errands, key=lambda errand: errand.kind)

    def standing(self, with_settings: bool, capacity: Capacity = Capacity()) -> Standing:  # noqa: B008
        if not (self._folder / _INDEX).exists():
            self._save(self._index)  # The answer may come after a restart.
        control, labels = self._control, [errand.label for errand in self.errands]
        settings = control.report() if with_settings and not control.is_off else None
        state = control.is_off, control.sleeps, capacity, settings
        return Standing(self._epoch, self._index.serial, labels, *state)

    def is_for_us(self, instruction: Instruction) -> bool:
        return instruction.epoch == self._epoch

    def take(self, instruction: Instruction) -> bool:
        """False, and nothing is done, if it is stale or a repeat."""
        with self._lock:
            index, order = self._index, instruction.order
            if not self.is_for_us(instruction) or instruction.serial != index.serial:
                return False
            kept = tuple(each for each in index.errands if each.label in instruction.awaited)
            serial = index.serial
            if order and not self._control.is_off and len(kept) < len(TASKS):
                kept = tuple(each for each in kept if each.label != order.label)
                kept += (Errand(order.label, order.kind, order.body.hex()),)
                serial = (serial + 1) % SHORT
                self._result_path(order.label).unlink(missing_ok=True)
            if (serial, kept) != (index.serial, index.errands):
                self._save(_Index(index.format, serial, kept))
                self._has_work.set()
            return True

    def is_ready(self, errand: Errand) -> bool:
        return self._result_path(errand.label).exists()

    def is_working(self) -> bool:
        return not all(map(self.is_ready, self.errands))

    def pieces_needed(self, errand: Errand, piece_bytes: int) -> int:
        """It keeps the cut that it has for as long as that fits, so that no piece is wasted."""
        size = self._result_path(errand.label).stat().st_size
        return errand.needed if errand.needed * piece_bytes >= size else -(-size // piece_bytes)

    def next_piece(self, errand: Errand, piece_bytes: int) -> Piece:
        """Each is new to the station, whichever of the earlier ones were lost."""
        result = self._result_path(errand.label).read_bytes()
        needed = min(self.pieces_needed(errand, piece_bytes), MOST_PIECES)
        number = errand.sent % MAX_SHARDS if needed == errand.needed else 0
        return Piece(errand.label, needed, number, shard_of(result, needed, number))

    def sent(self, errand: Errand, piece: Piece, owed: int = 0) -> None:
        errand.needed, errand.sent = piece.needed, piece.number + 1
        self.owe(errand, owed)

    def owe(self, errand: Errand, pieces: int) -> None:
        errand.owed = pieces
        self._save(self._index)

    def work(self) -> bool:
        """Carry out one errand. False if none waits."""
        with self._lock:
            errand = next((each for each in self.errands if not self.is_ready(each)), None)
            if errand is None:
                return False
            # Counted beforehand, so that one that takes all the memory cannot do so for ever.
            errand.tries += 1
            self._save(self._index)
        result = self._carry_out(errand)
        with self._lock:
            if any(each is errand for each in self._index.errands):
                with replacing(self._result_path(errand.label)) as draft:
                    draft.write_bytes(result.to_bytes())
        return True

    def start(self, stop: threading.Event, on_result: Callable[[], None]) -> None:
        """Work on a thread that gives way to capture and sending."""

        def run() -> None:
            if sys.platform == "linux":  # where a thread has a priority of its own
                os.nice(_NICENESS)
            while not stop.is_set():
                try:
                    while self.work():
                        on_result()
                except OSError as error:
                    log.warning("a station's command waits: %s", error)
                self._has_work.wait(60)
                self._has_work.clear()

        threading.Thread(target=run, name="errands", daemon=True).start()

    def _carry_out(self, errand: Errand) -> Result:
        try:
            if errand.tries > _MOST_TRIES:
                raise SparsefieldError("the node stopped each time before it had finished this")
            task = Order(errand.label, errand.kind, bytes.fromhex(errand.body)).task
            most_bytes = min(MOST_PIECES * self.piece_bytes, _MOST_RESULT_BYTES)
            return Result(True, self._control.carry_out(task, most_bytes))
        except Exception as error:  # No command may end the node.
            log.warning("a station's command is refused: %s", error)
            is_ours = isinstance(error, SparsefieldError)
            reason = str(error) if is_ours else f"the node failed with {type(error).__name__}"
            return Result(False, reason.encode(errors="replace")[:_REASON_BYTES])

    def _result_path(self, label: int) -> Path:
        return self._folder / f"{label}.result"

    def _save(self, index: _Index) -> None:
        with self._lock:
            self._folder.mkdir(exist_ok=True)
            with replacing(self._folder / _INDEX) as draft:
                draft.write_text(json.dumps(index, default=vars))
            self._index = index
            wanted = {self._result_path(errand.label) for errand in index.errands}
            for path in set(self._folder.glob("*.result")) - wanted:
                path.unlink()
