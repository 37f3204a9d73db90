"""A radio held to its allowance: joining, the payload limit, and paying for each uplink."""

import logging

from node.protocol.airtime import DataRate
from node.protocol.radio_tags import MIN_UPLINK_BYTES
from node.radio.allowance import Allowance
from node.radio.base import NotSentError, Radio, RadioError, TooLongError
from node.radio.ledger import Ledger
from node.radio.settings import RadioSettings
from node.support.clock import DAY
from node.transport.spool_file import SpoolError

log = logging.getLogger(__name__)

_JOIN_BYTES = 10  # a join request is as long as an uplink of this payload
_MAC_BYTES = 15  # the most that MAC commands add to an uplink
_LONGEST_JOIN_PAUSE = 2 * 3600
_SESSION_SECONDS = 7 * DAY
_REFUSALS = 3
_ROOM_FOR_MAC_SECONDS = 3600


class Transmitter:
    def __init__(
        self, radio: Radio, settings: RadioSettings, ledger: Ledger, allowance: Allowance
    ) -> None:
        self.joined = False
        self._radio, self._settings = radio, settings
        self._ledger, self._allowance = ledger, allowance
        self._session = ledger.entries.session
        self._band = band = settings.band
        if settings.data_rate is not None and not settings.modem:
            self._session.is_dwell_lifted = band.needs_lifting(settings.data_rate)
        if settings.data_rate is not None or self._session.rate not in self._rates:
            self._session.rate = settings.data_rate

    @property
    def number(self) -> int:
        """The data rate, as last known."""
        first = self._band.usual if self._band.joins_at is None else self._band.joins_at
        return max(first if self._session.rate is None else self._session.rate, min(self._rates))

    @property
    def rate(self) -> DataRate:
        rate = self._rates[self.number]
        number, payload, until = self._session.ceiling
        lowered = number == self.number and self._ledger.now() < until
        return rate._replace(payload=payload) if lowered else rate

    @property
    def picture_rate(self) -> DataRate:
        """What to encode for: the rate to expect, or else the slowest that carries a picture."""
        before = self._rates.get(self._session.before_join or -1)
        rates = (self.rate, before, *self._rates.values())
        return next(rate for rate in rates if rate and rate.payload >= MIN_UPLINK_BYTES)

    @property
    def _rates(self) -> dict[int, DataRate]:
        return (self._session.is_dwell_lifted and self._band.without_dwell) or self._band.rates

    def ask(self) -> None:
        """Bring `joined` and `rate` up to date."""
        self.joined = False
        number = self._radio.rate()
        if number is not None:
            # The limit takes nothing from the rates of SF7 and above.
            if self._band.without_dwell and number < self._band.usual:
                self._session.is_dwell_lifted = (
                    self._session.is_dwell_lifted or self._radio.is_dwell_lifted()
                )
            if number != self._session.rate:
                log.info("the data rate is DR%d, of %d bytes", number, self._rates[number].payload)
            self._session.rate = number
            # Nothing tells a node that its network has forgotten it, so sessions are renewed.
            is_old = self._ledger.now() > self._session.joined + _SESSION_SECONDS
            self.joined = not (is_old and self._settings.modem)

    def join_at(self) -> float:
        airtime = self._join_airtime()
        return max(self._session.next_join, self._allowance.free_at(self._ledger.now(), airtime))

    def join(self) -> None:
        session, number = self._session, self._join_rate()
        airtime = self._join_airtime()
        pause = min(5 * 2 ** min(session.failed_joins, 20), _LONGEST_JOIN_PAUSE)
        # Counted as failed beforehand, in case the power goes.
        session.failed_joins += 1
        session.next_join = self._ledger.now() + pause
        paid = self._pay(airtime, overhead=True)
        try:
            accepted = self._radio.join(number)
        except NotSentError:
            session.failed_joins -= 1
            self._allowance.spend(paid, -airtime, overhead=True)
            raise
        if not accepted:
            raise RadioError(
                f"no network answered a join at DR{number}: check the keys, sub_band and gateway"
            )
        log.info("joined the network")
        session.failed_joins, session.next_join, session.joined = 0, 0.0, self._ledger.now()
        session.is_dwell_lifted, session.before_join = False, session.rate
        self.ask()
        self._ledger.save()

    def send(self, port: int, payload: bytes, overhead: bool) -> float:
        """Returns the airtime. It is paid for first, so that no crash can hide an uplink."""
        airtime = self.rate.airtime(len(payload))
        paid = self._pay(airtime, overhead)
        try:
            self._radio.send(port, payload)
        except NotSentError:
            self._allowance.spend(paid, -airtime, overhead)
            raise
        except TooLongError:
            self._allowance.spend(paid, -airtime, overhead)
            self._refused()
            raise
        self._session.refusals, self._session.before_join = 0, None
        # The silence counts from now: a command may have taken its time before it sent.
        self._allowance.keep_quiet(self._ledger.now(), airtime)
        return airtime

    def _refused(self) -> None:
        """MAC answers have taken the room, and have now gone in an empty uplink.

        Some are repeated until the network is heard, so after a few tries they are left room.
        """
        session, full = self._session, self._rates[self.number]
        session.refusals += 1
        self._pay(full.airtime(_MAC_BYTES), overhead=True)
        if session.refusals >= _REFUSALS:
            limit = max(full.payload - _MAC_BYTES, min(full.payload, MIN_UPLINK_BYTES))
            log.warning("for an hour, uplinks at DR%d are kept to %d bytes", self.number, limit)
            until = self._ledger.now() + _ROOM_FOR_MAC_SECONDS
            session.refusals, session.ceiling = 0, (self.number, limit, until)
            session.is_dwell_lifted = False  # The network may have put it back: ask again.

    def _join_airtime(self) -> float:
        number = self._join_rate() if self._band.joins_at is None else self._band.joins_at
        return self._band.rates[number].airtime(_JOIN_BYTES)

    def _join_rate(self) -> int:
        """The rate at which a session starts. With ADR it is one that the join has proved.

        Where the join's is ours to choose, it goes from one above the last rate down to the
        slowest, and round again from the fastest.
        """
        slowest, fastest = min(self._band.rates), self._band.usual
        if self._settings.data_rate is not None:
            return max(self._settings.data_rate, slowest)
        if self._band.joins_at is not None:
            return self._band.joins_at
        first = min(self.number + 1, fastest)
        return slowest + (first - slowest - self._session.failed_joins) % (fastest - slowest + 1)

    def _pay(self, airtime: float, overhead: bool) -> float:
        """Returns when."""
        self._allowance.spend(now := self._ledger.now(), airtime, overhead)
        try:
            self._ledger.save()
        except SpoolError:
            self._allowance.spend(now, -airtime, overhead)
            raise
        return now
