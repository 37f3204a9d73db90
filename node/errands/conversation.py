"""Orders and results over MQTT. Each piece waits for an answer, so no frame queues behind many."""

from collections.abc import Iterator

from node.errands.desk import Desk, Errand
from node.protocol.orders import Instruction
from node.protocol.replies import Reply

_PIECE_BYTES = 4096
_PATIENCE_SECONDS = 10.0
_LONGEST_PATIENCE = 300.0


class Conversation:
    def __init__(self, desk: Desk, now: float) -> None:
        self._desk = desk
        self._is_open = self._must_tell = self._is_answered = False
        self._heard = self._asked = now
        self._patience = _PATIENCE_SECONDS
        self._held: dict[int, int] = {}
        """How many pieces the station last said that it has."""
        self._sent_at: dict[int, int] = {}
        """And how many it had when the last was sent."""

    def close(self) -> None:
        """The link or the station has come back, and it may be another station."""
        self._is_open = self._is_answered = False
        self._sent_at.clear()

    def open(self, now: float) -> None:
        """The station has said that it gives orders."""
        self._must_tell, self._is_open, self._heard = True, True, now

    def take(self, instruction: Instruction, now: float) -> None:
        if not self._desk.is_for_us(instruction):
            return
        before = self._desk.standing(False)
        is_fresh = self._desk.take(instruction)
        self._is_answered = is_fresh and before.serial == self._desk.standing(False).serial
        self._must_tell |= not self._is_answered
        self._heard, self._patience, self._held = now, _PATIENCE_SECONDS, instruction.awaited
        self._sent_at = {label: n for label, n in self._sent_at.items() if label in self._held}

    def due(self, now: float, is_link_free: bool) -> Iterator[Reply]:
        """Only a result as short as a setting's goes while frames wait."""
        if not self._is_open:
            return
        is_awaited = not self._is_answered or self._sent_at
        if is_awaited and now > self._asked + self._patience:
            self._must_tell, self._patience = True, min(2 * self._patience, _LONGEST_PATIENCE)
            self._sent_at.clear()
        errand = self._next(is_link_free) if self._is_answered else None
        if errand:
            piece = self._desk.next_piece(errand, _PIECE_BYTES)
            self._desk.sent(errand, piece)
            self._sent_at[errand.label], self._heard = self._held.get(errand.label, 0), now
            yield piece
        if errand or self._must_tell:
            with_settings = self._must_tell or (errand is not None and errand.needed == 1)
            self._must_tell, self._is_answered, self._asked = False, False, now
            yield self._desk.standing(with_settings)

    def is_over(self, now: float) -> bool:
        """Whether a node that is about to end has no more to wait for."""
        if self._is_open and self._desk.is_working():
            self._heard = now
        is_settled = self._is_answered and not self._desk.errands
        return is_settled or now > self._heard + _PATIENCE_SECONDS

    def _next(self, is_link_free: bool) -> Errand | None:
        for errand in filter(self._desk.is_ready, self._desk.errands):
            if self._sent_at.get(errand.label) == self._held.get(errand.label, 0):
                return None  # The last piece is still on its way.
            if is_link_free or self._desk.pieces_needed(errand, _PIECE_BYTES // 8) == 1:
                return errand
        return None
