"""Which of the spool's frames go on the air, and in what order."""

import logging
import time

from node.packets.header import COUNTER_PERIOD
from node.protocol.airtime import DataRate
from node.protocol.downlinks import SHARD_PORT
from node.protocol.envelope import Envelope
from node.protocol.radio_tags import PICTURE_PORT, TAG_BYTES, Tag
from node.radio.allowance import Allowance
from node.radio.fitting import frame_airtime
from node.radio.ledger import Ledger, Progress, seconds_by_clock
from node.radio.sharding import Sharding
from node.support.clock import DAY, Moment
from node.support.service import SparingLog
from node.transport.spool import Spool

log = logging.getLogger(__name__)

_ALL = 2**62


class Backlog:
    """With `keep_all` no frame is left out: each waits for its airtime, however long."""

    def __init__(self, spool: Spool, ledger: Ledger, allowance: Allowance, keep_all: bool) -> None:
        if ledger.entries.progress.epoch != spool.epoch:
            ledger.entries.progress = Progress(spool.epoch)
        self.progress = ledger.entries.progress
        self._spool, self._ledger, self._allowance = spool, ledger, allowance
        self._keep_all = keep_all
        self.sharding = Sharding(spool.path.parent, spool, ledger)
        self._waiting: dict[int, list[int]] = {}
        """For each frame, the lengths of the packets that are still to go."""
        self._seen = -1
        self._sparing = SparingLog(log)

    def take_in(self, rate: DataRate) -> None:
        """Choose among the frames that are new in the spool."""
        if (newest := self._spool.newest()) is None or newest <= self._seen:
            return
        now, progress, unwanted = self._ledger.now(), self.progress, []
        for sequence in self._spool.oldest(_ALL):
            if sequence <= self._seen or not (frame := self._spool.envelope(sequence, False)):
                continue
            self._seen = sequence
            lengths = [len(packet) for packet in frame.packets[self._sent_of(sequence) :]]
            if not lengths:
                self._spool.remove([sequence])
            elif sequence <= progress.judged or self._choose(frame, now, rate):
                self._waiting[sequence] = lengths
            else:
                unwanted.append(sequence)
        progress.judged = max(progress.judged, self._seen)
        unwanted += [] if self._keep_all else self._stale(now, rate)
        self._spool.remove(unwanted)
        progress.left_out += len(unwanted)
        self._ledger.save()
        if unwanted:
            self._sparing.warn(
                "left out",
                f"{progress.left_out} frames left out so far: at this pace, of"
                f" {self._allowance.frames_a_day(now):.0f} a day, they would not keep within"
                f" {self._allowance.daily:g} s of airtime a day. See `sparsefield plan`",
            )

    def next_frame(self, rate: DataRate) -> tuple[int, float] | None:
        """The oldest frame that can be sent, and the airtime of what is left of it."""
        for sequence in sorted(self._waiting, key=lambda each: each != self.progress.frame):
            lengths = self._waiting[sequence]
            airtime = frame_airtime(lengths, rate)
            if TAG_BYTES + max(lengths) <= rate.payload and airtime <= self._allowance.daily:
                return sequence, airtime
        return None

    def newest(self) -> int | None:
        return max(self._waiting, default=None)

    def next_uplink(self, sequence: int) -> tuple[int, bytes] | None:
        """Its port and payload. None if the frame has left the spool meanwhile."""
        if not (frame := self._spool.envelope(sequence, False)):
            del self._waiting[sequence]
            return None
        tag = Tag(frame.epoch, sequence // COUNTER_PERIOD, *_age(frame))
        if shard := self.sharding.shard(frame, self._sent_of(sequence), tag):
            return SHARD_PORT, shard.to_bytes()
        return PICTURE_PORT, tag.to_bytes() + frame.packets[-len(self._waiting[sequence])]

    def sent(self, sequence: int) -> None:
        self.progress.frame, self.progress.packets_sent = sequence, self._sent_of(sequence) + 1
        del self._waiting[sequence][0]
        if not self._waiting[sequence]:
            del self._waiting[sequence]
            self._spool.remove([sequence])

    def _sent_of(self, sequence: int) -> int:
        return self.progress.packets_sent if sequence == self.progress.frame else 0

    def _choose(self, frame: Envelope, now: float, rate: DataRate) -> bool:
        if self._keep_all:
            return True
        if _age(frame)[0] < DAY:
            self._allowance.count_frame(now)
        waiting = sum(frame_airtime(lengths, rate) for lengths in self._waiting.values())
        return self._allowance.affords(now, frame_airtime(map(len, frame.packets), rate), waiting)

    def _stale(self, now: float, rate: DataRate) -> list[int]:
        """Take off the oldest frames, until the rest can go without holding up later ones."""
        if (newest := self.newest()) is None:
            return []
        airtimes = {each: frame_airtime(lengths, rate) for each, lengths in self._waiting.items()}
        excess = sum(airtimes.values()) - self._allowance.backlog(now, airtimes[newest])
        stale = []
        for sequence in list(self._waiting)[:-1]:
            if excess > 0:
                excess -= airtimes[sequence]
                stale.append(sequence)
                del self._waiting[sequence]
        return stale


def _age(frame: Envelope) -> tuple[float, bool]:
    """Seconds since capture, and whether that is a guess. After a reboot only the clock tells."""
    if frame.age is not None:
        return frame.age, frame.guessed
    if frame.guessed or (frame.synced and Moment.ago(0).synced):
        return max(0, time.time() - frame.clock), frame.guessed
    return seconds_by_clock(frame.clock), True
