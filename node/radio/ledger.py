"""What the radio remembers across restarts, and a time that goes on across them."""

import dataclasses
import json
import logging
import time
from pathlib import Path

from node.errors import SparsefieldError
from node.radio.allowance import Account
from node.support.clock import DAY, SET_SINCE, Moment
from node.support.files import aside_of, replacing
from node.support.toml_settings import build
from node.transport.spool_file import SpoolError

log = logging.getLogger(__name__)

FORMAT = 2
_LONG_AGO = -10.0 * DAY


@dataclasses.dataclass
class Sharded:
    """A change frame that the station has not confirmed."""

    needed: int
    next_number: int
    """Of a further shard."""
    owed: int = 0


@dataclasses.dataclass
class Progress:
    """How far the frames of one epoch have come."""

    epoch: int = 0
    judged: int = -1
    """The newest frame that has been chosen or left out."""
    left_out: int = 0
    frame: int = -1
    packets_sent: int = 0
    """Of `frame`."""
    sharded: dict[str, Sharded] = dataclasses.field(default_factory=dict)
    """By their numbers, as text for JSON's sake."""


@dataclasses.dataclass
class Session:
    rate: int | None = None
    joined: float = 0.0
    failed_joins: int = 0
    next_join: float = 0.0
    is_dwell_lifted: bool = False
    before_join: int | None = None
    """The rate that the network had given, until it has heard the node since the join."""
    refusals: int = 0
    ceiling: tuple[int, int, float] = (0, 0, 0.0)
    """A data rate, the bytes that leave room for MAC commands at it, and until when."""


@dataclasses.dataclass
class Told:
    """What the station has been sent besides pictures."""

    paid_until: float = _LONG_AGO
    heartbeat: float = _LONG_AGO
    failures: int = 0
    probed: int = -1
    names: float = _LONG_AGO
    roster: int = 0
    next_name: int = 0


@dataclasses.dataclass
class Heard:
    """What the station's downlinks have said, and what it has been told in return."""

    downlink: float = _LONG_AGO
    takes_changes: bool = False
    loss: float = 0.0
    standing: float = _LONG_AGO
    must_tell: bool = False
    askings: int = 0
    """That are unanswered."""


@dataclasses.dataclass
class Entries:
    format: int = FORMAT
    time: float = 0.0
    moment: Moment = dataclasses.field(default_factory=lambda: Moment.ago(0))
    account: Account = dataclasses.field(default_factory=Account)
    progress: Progress = dataclasses.field(default_factory=Progress)
    session: Session = dataclasses.field(default_factory=Session)
    told: Told = dataclasses.field(default_factory=Told)
    heard: Heard = dataclasses.field(default_factory=Heard)


class Ledger:
    def __init__(self, folder: Path, asleep: float) -> None:
        """`asleep` is the least time for which the board is off whenever it reboots."""
        self._path = folder / "radio.json"
        self.damage: str | None = None
        self.entries = self._read() if self._path.exists() else Entries()
        self._opened = Moment.ago(0)
        passed = self.entries.moment.age()
        if passed is None:
            by_clock = seconds_by_clock(self.entries.moment.clock)
            passed = max(by_clock, self._opened.uptime + asleep)
            if by_clock < self._opened.uptime and not asleep:
                log.warning(
                    "the clock stood still while the board was off, so that time earns no"
                    " airtime. On a board that sleeps, set radio.asleep"
                )
        self._start = self.entries.time + passed

    def now(self) -> float:
        """Seconds since the radio was first used. It never runs back, whatever the clock does."""
        return self._start + (self._opened.age() or 0)

    def save(self) -> None:
        self.entries.time, self.entries.moment = self.now(), Moment.ago(0)
        try:
            with replacing(self._path) as draft:
                draft.write_text(json.dumps(self.entries, default=_known_fields))
        except OSError as error:
            raise SpoolError(f"{self._path}: {error}") from None

    def _read(self) -> Entries:
        try:
            table = json.loads(self._path.read_bytes())
            # Each format has only added to the one before.
            if (found := table["format"]) in range(1, FORMAT + 1):
                return build(Entries, table | {"format": FORMAT}, Path())
        except (ValueError, LookupError, TypeError, SparsefieldError):
            self._path.replace(aside_of(self._path))
            self.damage = f"{self._path.name} was damaged: airtime is counted afresh"
            return Entries()
        raise SparsefieldError(f"{self._path}: it is of format {found}; this is format {FORMAT}")


def seconds_by_clock(then: float) -> float:
    """How far the clock has gone on since it read `then`. Being set is not time passing."""
    now = time.time()
    return 0 if then < SET_SINCE <= now else max(0, now - then)


def _known_fields(entry: object) -> dict[str, object]:
    return {name: value for name, value in vars(entry).items() if value is not None}
