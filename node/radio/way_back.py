"""A radio's downlinks, and the uplinks that answer them. All of these give way to frames."""

import functools
import logging
import math
from collections.abc import Callable
from typing import NamedTuple

from node.errands.desk import Desk, Errand
from node.errors import PacketError
from node.protocol.airtime import DataRate
from node.protocol.downlinks import DOWNLINK_PORT, PIECE_PORT, SHARD_PORT, STANDING_PORT, Downlink
from node.protocol.orders import Change, Instruction, kind_of
from node.protocol.replies import MOST_PIECES, PIECE_HEAD, RADIO_MARGIN, Capacity
from node.radio.allowance import Allowance
from node.radio.ledger import Ledger
from node.radio.sharding import TRUSTED_SECONDS, Sharding
from node.support.clock import DAY

log = logging.getLogger(__name__)

_FIRST_ASKING_SECONDS = 1800
_LEAST_PIECE_BYTES = 24


class Reply(NamedTuple):
    port: int
    payload: bytes
    sent: Callable[[], None]


class WayBack:
    def __init__(
        self, desk: Desk, sharding: Sharding, ledger: Ledger, allowance: Allowance, epoch: int
    ) -> None:
        self._desk, self._sharding, self._epoch = desk, sharding, epoch
        self._ledger, self._allowance, self._heard = ledger, allowance, ledger.entries.heard

    def is_working(self) -> bool:
        return self._desk.is_working()

    def take(self, port: int, payload: bytes) -> None:
        try:
            downlink = Downlink.from_bytes(payload) if port == DOWNLINK_PORT else None
        except PacketError as error:
            log.warning("a downlink is passed over: %s", error)
            return
        if downlink is None:
            return
        heard = self._heard
        if downlink.epoch != self._epoch % 256:
            heard.must_tell = True
            return
        heard.must_tell |= self._is_unheard()  # Now it is worth telling its settings too.
        heard.downlink, heard.askings = self._ledger.now(), 0
        heard.takes_changes, heard.loss = downlink.takes_changes, downlink.loss
        self._sharding.take(downlink)
        if downlink.instruction:
            self._follow(downlink.instruction)

    def due(self, rate: DataRate) -> Reply | None:
        """What to send while no frame waits."""
        now, room = self._ledger.now(), rate.payload - PIECE_HEAD.size
        self._desk.piece_bytes = max(room, _LEAST_PIECE_BYTES)
        spare, left = self._allowance.spare(now), self._allowance.left(now)
        errands = [each for each in self._desk.errands if self._can_send(each, room)]
        # A setting's result is short, and may be what makes room for the others.
        urgent = [each for each in errands if each.kind == kind_of(Change)]
        choices = [
            *((self._piece(each, room), left) for each in urgent),
            (self._standing(rate), left),
            # A shard saves a frame that is paid for, so it need only leave room for the next.
            (self._repair(), left - self._ledger.entries.account.frame_airtime),
            *((self._piece(each, room), min(spare, left)) for each in errands[:1]),
        ]
        for reply, most in choices:
            length = len(reply.payload) if reply else 0
            if 0 < length <= rate.payload and rate.airtime(length) <= most:
                return reply
        return None

    def _follow(self, instruction: Instruction) -> None:
        is_fresh = self._desk.take(instruction)
        self._heard.must_tell |= not is_fresh or instruction.order is not None
        for errand in self._desk.errands if is_fresh else ():
            if errand.needed and not errand.owed:
                lacking = errand.needed - instruction.awaited.get(errand.label, 0)
                self._desk.owe(errand, _with_margin(max(1, lacking)))

    def _can_send(self, errand: Errand, room: int) -> bool:
        if room < _LEAST_PIECE_BYTES or not self._desk.is_ready(errand):
            return False
        has_more = errand.owed or not errand.needed
        return bool(has_more) and self._desk.pieces_needed(errand, room) <= MOST_PIECES

    def _piece(self, errand: Errand, room: int) -> Reply:
        piece = self._desk.next_piece(errand, room)
        owed = errand.owed if piece.needed == errand.needed else _with_margin(piece.needed)

        def sent() -> None:
            self._desk.sent(errand, piece, owed - 1)
            if owed == 1:
                self._heard.must_tell, self._heard.askings = True, 0

        return Reply(PIECE_PORT, piece.to_bytes(), sent)

    def _repair(self) -> Reply | None:
        if (repair := self._sharding.repair()) is None:
            return None
        sent = functools.partial(self._sharding.repaired, repair[0])
        return Reply(SHARD_PORT, repair[1].to_bytes(), sent)

    def _standing(self, rate: DataRate) -> Reply | None:
        """Daily; and while it waits for an answer, after pauses that double up to a day."""
        now, heard, told = self._ledger.now(), self._heard, self._ledger.entries.told
        is_stuck = any(each.needed and not each.owed for each in self._desk.errands)
        asks = is_stuck or self._is_unheard() or now > heard.downlink + TRUSTED_SECONDS / 2
        pause = min(DAY, _FIRST_ASKING_SECONDS * 2 ** min(heard.askings, 9)) if asks else DAY
        # A station may know a node only by its first picture.
        is_due = now >= max(heard.standing + pause, told.paid_until) and self._has_sent()
        if not (is_due or (heard.must_tell and not self._desk.is_working())):
            return None
        room, airtime = rate.payload - PIECE_HEAD.size, rate.airtime(rate.payload)
        a_day = max(0, math.floor(self._allowance.spare_a_day(now) / airtime))
        capacity = Capacity(max(room, _LEAST_PIECE_BYTES), a_day, airtime)
        standing = self._desk.standing(not self._is_unheard(), capacity)._replace(asks=asks)
        if len(standing.to_bytes()) > rate.payload:
            standing = standing._replace(settings=None)

        def sent() -> None:
            heard.standing, heard.must_tell = self._ledger.now(), False
            heard.askings += asks

        return Reply(STANDING_PORT, standing.to_bytes(), sent)

    def _has_sent(self) -> bool:
        return self._ledger.entries.progress.frame >= 0

    def _is_unheard(self) -> bool:
        return self._ledger.now() > self._heard.downlink + TRUSTED_SECONDS


def _with_margin(pieces: int) -> int:
    return math.ceil(RADIO_MARGIN * pieces)
