"""Change frames on a radio: one packet in shards with parity, in the uplinks of a shaped frame."""

import logging
import math
from pathlib import Path

from node.errors import SparsefieldError
from node.packets.header import COUNTER_PERIOD
from node.packets.limits import MIN_CHANGE_BYTES
from node.protocol.downlinks import (
    MOST_FRAMES,
    MOST_SHARDS_NEEDED,
    NUMBERS,
    SHARD_HEAD_BYTES,
    UNUSABLE,
    Downlink,
    Shard,
)
from node.protocol.envelope import Envelope
from node.protocol.radio_tags import Tag
from node.protocol.replies import shard_of
from node.radio.ledger import Ledger, Sharded
from node.sensing.erasure import MAX_SHARDS
from node.support.clock import DAY
from node.support.service import SparingLog
from node.transport.change_frames import ChangeFrames
from node.transport.spool import Spool
from node.transport.spool_file import SpoolError

log = logging.getLogger(__name__)

TRUSTED_SECONDS = 1.5 * DAY
"""With no downlink for so long, frames are shaped ones again."""

_WHOLE_SHARE = 0.8
_MOST_UPLINKS = 30


class Sharding:
    def __init__(self, state: Path, spool: Spool, ledger: Ledger) -> None:
        self._spool, self._ledger, self._heard = spool, ledger, ledger.entries.heard
        self._changes = ChangeFrames(state, spool.epoch)
        self._frames = ledger.entries.progress.sharded
        self._sparing = SparingLog(log)

    def is_on(self) -> bool:
        heard = self._heard
        return heard.takes_changes and self._ledger.now() < heard.downlink + TRUSTED_SECONDS

    def shard(self, frame: Envelope, number: int, tag: Tag) -> Shard | None:
        """None if the frame goes as a shaped one. That is settled before its first uplink."""
        if number == 0 and not self._has(frame.sequence) and self.is_on():
            self._measure(frame)
        return self._shard(frame.sequence, number, tag) if self._has(frame.sequence) else None

    def repair(self) -> tuple[int, Shard] | None:
        """A frame's number and a further shard, if the station has said that it lacks some."""
        for sequence in sorted(map(int, self._frames), reverse=True):
            if (frame := self._frames[str(sequence)]).owed and self._has(sequence):
                tag = Tag(self._spool.epoch, sequence // COUNTER_PERIOD, 0, True)
                return sequence, self._shard(sequence, frame.next_number % MAX_SHARDS, tag)
        return None

    def repaired(self, sequence: int) -> None:
        frame = self._frames[str(sequence)]
        frame.owed, frame.next_number = frame.owed - 1, frame.next_number + 1

    def take(self, downlink: Downlink) -> None:
        """A repeated or late downlink does no harm: a frame that was whole stays so."""
        try:
            for sequence in sorted(filter(self._has, map(int, self._frames))):
                lacks = downlink.frames.get(sequence % NUMBERS)
                if lacks == UNUSABLE:
                    self._sparing.warn(
                        "afresh", "the station lacks earlier frames; starting afresh"
                    )
                    self._start_afresh()
                    return
                if lacks == 0:
                    self._spool.remove([sequence])  # Any shards that are left are not needed.
                    self._changes.confirm(sequence)
                    del self._frames[str(sequence)]
                elif lacks and not self._spool.envelope(sequence, False):
                    self._frames[str(sequence)].owed = lacks
        except OSError as error:
            raise SpoolError(str(error)) from None

    def _start_afresh(self) -> None:
        self._spool.remove(map(int, self._frames))
        self._frames.clear()
        self._changes.start_afresh()

    def _has(self, sequence: int) -> bool:
        return str(sequence) in self._frames and self._changes.is_on_its_way(sequence)

    def _measure(self, frame: Envelope) -> None:
        uplinks, room = len(frame.packets), min(map(len, frame.packets)) - SHARD_HEAD_BYTES
        needed = shards_needed(uplinks, self._heard.loss) if uplinks <= _MOST_UPLINKS else 0
        picture = self._spool.picture(frame.sequence)
        if not picture or needed * room < MIN_CHANGE_BYTES or needed > MOST_SHARDS_NEEDED:
            return
        try:
            self._changes.forget(frame.sequence)
            (packet,) = self._changes.measure(frame, picture, needed * room).packets
            self._frames[str(frame.sequence)] = Sharded(math.ceil(len(packet) / room), uplinks)
            for old in sorted(map(int, self._frames))[:-MOST_FRAMES]:
                del self._frames[str(old)]
            self._changes.forget_before(min(map(int, self._frames)))
        except (SparsefieldError, OSError) as error:
            self._sparing.warn("shaped", f"frame {frame.sequence} goes as a shaped frame: {error}")

    def _shard(self, sequence: int, number: int, tag: Tag) -> Shard:
        (packet,), needed = self._changes.packets_of(sequence), self._frames[str(sequence)].needed
        cut = needed, -len(packet) % needed, number
        return Shard(tag, sequence % COUNTER_PERIOD, *cut, shard_of(packet, needed, number))


def shards_needed(uplinks: int, loss: float) -> int:
    """The most that still lets four frames in five come whole. The other uplinks are parity."""
    arriving = 0.0
    for count in range(uplinks, 1, -1):
        arriving += math.comb(uplinks, count) * (1 - loss) ** count * loss ** (uplinks - count)
        if arriving >= _WHOLE_SHARE:
            return count
    return 1
