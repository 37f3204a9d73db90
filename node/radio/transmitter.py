"""A radio held to its allowance: joining, the payload limit, and paying for each uplink."""

import logging

from node.protocol.airtime import DataRate
from node.radio.allowance import Allowance
from node.radio.base import NotSentError, Radio, RadioError, TooLongError
from node.radio.ledger import Ledger
from node.radio.settings import RadioSettings
from node.support.clock import DAY
from node.transport.spool import SpoolError

log = logging.getLogger(__name__)

_JOIN_BYTES = 10  # a join request is as long as an uplink of this payload
_FLUSH_BYTES = 15  # the most that MAC commands add to an empty uplink
_LONGEST_JOIN_PAUSE = 2 * 3600
_SESSION_SECONDS = 7 * DAY
_REFUSALS = 3
_USUAL_LIMITS = (11, 51, 115, 222)


class Transmitter:
    def __init__(
        self, radio: Radio, settings: RadioSettings, ledger: Ledger, allowance: Allowance
    ) -> None:
        self.joined = False
        self._radio, self._settings = radio, settings
        self._ledger, self._allowance = ledger, allowance
        self._session = ledger.entries.session
        self._rates = settings.band.rates
        if settings.data_rate is not None or self._session.rate not in self._rates:
            self._session.rate = settings.data_rate

    @property
    def number(self) -> int:
        """The data rate, as last known."""
        return self._settings.band.usual if self._session.rate is None else self._session.rate

    @property
    def rate(self) -> DataRate:
        rate = self._rates[self.number]
        number, payload, until = self._session.ceiling
        lowered = number == self.number and self._ledger.now() < until
        return rate._replace(payload=payload) if lowered else rate

    def ask(self) -> None:
        """Bring `joined` and `rate` up to date."""
        self.joined = False
        number = self._radio.rate()
        if number is not None:
            if number != self._session.rate:
                log.info("the data rate is DR%d, of %d bytes", number, self._rates[number].payload)
            self._session.rate = number
            # Nothing tells a node that its network has forgotten it, so sessions are renewed.
            is_old = self._ledger.now() > self._session.joined + _SESSION_SECONDS
            self.joined = not (is_old and self._settings.modem)

    def join_at(self) -> float:
        airtime = self._rates[self._join_rate()].airtime(_JOIN_BYTES)
        return max(self._session.next_join, self._allowance.free_at(self._ledger.now(), airtime))

    def join(self) -> None:
        session, number = self._session, self._join_rate()
        airtime = self._rates[number].airtime(_JOIN_BYTES)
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
            self._refused(len(payload))
            raise
        self._session.refusals = 0
        # The silence counts from now: a command may have taken its time before it sent.
        self._allowance.keep_quiet(self._ledger.now(), airtime)
        return airtime

    def _refused(self, length: int) -> None:
        """Once or twice, MAC commands have taken the room. After that, the limit is lower."""
        session = self._session
        session.refusals += 1
        if session.refusals >= _REFUSALS:
            limit = max((each for each in _USUAL_LIMITS if each < length), default=length)
            log.warning("for a day, uplinks at DR%d are kept to %d bytes", self.number, limit)
            session.refusals, session.ceiling = 0, (self.number, limit, self._ledger.now() + DAY)
        self._pay(self.rate.airtime(_FLUSH_BYTES), overhead=True)

    def _join_rate(self) -> int:
        """From one above the last rate down to the slowest, and round again from the fastest."""
        if self._settings.data_rate is not None:
            return self._settings.data_rate
        slowest, fastest = min(self._rates), self._settings.band.usual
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
