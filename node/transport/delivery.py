"""Sending the spool's frames until the station has confirmed each."""

import dataclasses
import logging
from collections.abc import Iterator
from pathlib import Path

from node.errors import SparsefieldError
from node.protocol.answers import Answer, Confirmation, Greeting, Takes
from node.protocol.envelope import Envelope
from node.support.service import SparingLog
from node.transport.change_frames import ChangeFrames
from node.transport.flights import WINDOW, Flights
from node.transport.greeting import StationAbilities
from node.transport.spool import Spool
from node.transport.spool_file import SpoolError

log = logging.getLogger(__name__)


class Delivery:
    """What to send next, and what follows from each answer. It knows no broker.

    Change frames go one at a time, since each is measured against the one confirmed before it.
    """

    def __init__(self, spool: Spool, state: Path, longest_wait: float) -> None:
        self.station = StationAbilities(spool, longest_wait)
        self._spool, self._flights = spool, Flights()
        self._changes = ChangeFrames(state, spool.epoch)
        self._may_jump = False
        self._sparing = SparingLog(log)

    def begin(self, now: float) -> None:
        """The link or the station has come back. A heartbeat must go before the next frame."""
        self._flights.reset()
        self.station.ask(now)
        self._may_jump = True

    def take(self, answer: Answer, now: float) -> None:
        if isinstance(answer, Greeting):
            self.station.greeted(answer.takes)
            return
        receipts = [each for each in answer.receipts if each.epoch == self._spool.epoch]
        awaited = [each for each in receipts if self._flights.answered(*each[1:], now)]
        if isinstance(answer, Confirmation):
            if awaited:
                self.station.answered()
            self._confirmed([each.sequence for each in receipts])
        elif awaited:
            self._sparing.warn("afresh", "the station lacks earlier frames; starting afresh")
            self._changes.start_afresh()

    def due(self, now: float) -> Iterator[Envelope]:
        oldest, newest = (
            self._spool.oldest(window := self.station.window(now)),
            self._spool.newest(),
        )
        first_change = self._spool.first_with_picture() if self._takes_changes else None
        if oldest and first_change is not None:
            # A frame that jumps the queue has little to build on, so only one does.
            has_jumped = not self._may_jump or newest == oldest[-1]
            oldest = [sequence for sequence in oldest if sequence <= first_change]
            newest, self._may_jump = oldest[-1] if has_jumped else newest, False
        elif window < WINDOW:
            newest = max(oldest, default=None)
        for sequence in self._flights.to_send(oldest, newest, now):
            if envelope := self._spool.envelope(sequence, confirm=True):
                label = self._flights.sent(sequence, now)
                yield dataclasses.replace(self._as_taken(envelope), part=label)

    @property
    def _takes_changes(self) -> bool:
        return Takes.CHANGE_FRAMES in self.station.takes

    def _as_taken(self, envelope: Envelope) -> Envelope:
        sequence = envelope.sequence
        if Takes.EXTENDED_ENVELOPES not in self.station.takes:
            envelope = envelope.in_first_version()
        if not self._takes_changes:
            return envelope
        is_measured = self._changes.is_on_its_way(sequence)
        picture = None if is_measured else self._spool.picture(sequence)
        try:
            if picture or is_measured:
                return self._changes.measure(envelope, picture)
        except (SparsefieldError, OSError) as error:
            self._sparing.warn("shaped", f"frame {sequence} goes as a shaped frame: {error}")
            self._spool.drop_picture(sequence)
        return envelope

    def _confirmed(self, sequences: list[int]) -> None:
        oldest = self._spool.first_with_picture()
        try:
            for sequence in filter(self._changes.is_on_its_way, sequences):
                # One that has jumped the queue would push out the references of those behind it.
                is_in_turn = oldest is None or sequence <= oldest
                if is_in_turn and self._takes_changes:
                    self._changes.confirm(sequence)
                else:
                    self._changes.forget(sequence)
            self._spool.remove(sequences)
            self._changes.forget_before(min(self._spool.oldest(1), default=0))
        except OSError as error:
            raise SpoolError(str(error)) from None
