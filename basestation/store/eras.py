"""The station's clock, as eras: stretches in which it ran with no step and no reboot.

Each time that the station stamps is stored with its era, so it can be put right if the clock
turns out to have been wrong. The caller holds the transaction.
"""

import collections
import logging
from sqlite3 import Connection
from typing import NamedTuple

from basestation.store.schema import QUEUED
from basestation.support.times import utc
from node.support.clock import SET_SINCE, Moment

log = logging.getLogger(__name__)

_STEP_SECONDS = 5.0


class Era(NamedTuple):
    id: int
    boot: str
    start: float
    uptime: float
    """At its start."""
    seconds: float
    proven: bool
    """The clock was synchronised, or a node's agreed with it."""

    @property
    def end(self) -> float:
        return self.start + self.seconds

    def error_at(self, boot: str, clock: float, uptime: float) -> float | None:
        """What must be added to its times to agree with a later reading, if of the same boot."""
        error = clock - self.start - (uptime - self.uptime)
        return error * (abs(error) > _STEP_SECONDS) if boot == self.boot else None

    def holds(self, now: Moment) -> bool:
        return self.error_at(now.boot, now.clock, now.uptime) == 0


class Correction(NamedTuple):
    era: Era
    seconds: float
    """To be added to the era's times."""
    exact: bool
    """Across a reboot, only the least that is needed is known."""


def present(db: Connection) -> Era:
    return Era(*db.execute("SELECT * FROM eras ORDER BY id DESC").fetchone())


def tick(db: Connection) -> Era:
    """Bring the present era up to now, or begin another. Its `end` is the time."""
    now, last = Moment.ago(0), present(db)
    if now.boot == last.boot:
        db.execute(
            "UPDATE eras SET seconds = ? - uptime, proven = proven OR ? WHERE id = ?",
            (now.uptime, now.synced and last.holds(now), last.id),
        )
    if not last.holds(now):
        if now.boot == last.boot:
            log.warning("the station's clock has stepped to %s", utc(now.clock))
        row = (now.boot, now.clock, now.uptime, now.synced)
        db.execute("INSERT INTO eras VALUES (NULL, ?, ?, ?, 0, ?)", row)
        if now.clock < last.end:  # Or frames would wait for their packets until then.
            query = f"UPDATE frames SET due = ?1 WHERE state = {QUEUED} AND due > ?1"
            db.execute(query, (now.clock,))
    return present(db)


def prove(db: Connection, era: int) -> None:
    db.execute("UPDATE eras SET proven = 1 WHERE id = ? AND NOT proven", (era,))


def corrections(db: Connection) -> list[Correction]:
    """The eras that the present clock shows to have been wrong.

    One is wrong if the clock has since come back to what it read before. One that is not proven
    also yields to a clock that is, or that has run for longer.
    """
    eras = _all(db)
    now = eras[-1]
    if now.end < SET_SINCE:
        return []
    # A clock's eras are those of one boot that agree with each other.
    clocks: dict[str, list[list[Era]]] = collections.defaultdict(list)
    for era in eras:
        alike = (c for c in clocks[era.boot] if not c[0].error_at(era.boot, era.start, era.uptime))
        if (clock := next(alike, None)) is None:
            clocks[era.boot].append(clock := [])
        clock.append(era)
    ours = next(clock for clock in clocks[now.boot] if now in clock)
    found = []
    for clock in (clock for of_boot in clocks.values() for clock in of_boot if clock is not ours):
        yields = not _standing(clock)[0] and _standing(clock) < _standing(ours)
        error = clock[0].error_at(now.boot, now.start, now.uptime)
        if error and (yields or clock[0].id > ours[0].id):
            found += [Correction(era, error, True) for era in clock]
        elif error is None and yields and clock[-1].end > now.end + _STEP_SECONDS:
            found += [Correction(era, ours[0].start - clock[-1].end, False) for era in clock]
    return found


def shift(db: Connection, era: int, seconds: float) -> None:
    """All that the station stamped in an era, but for capture times and traffic."""
    for change in (
        "UPDATE eras SET start = start + ?2 WHERE id = ?1",
        "UPDATE frames SET received = received + ?2 WHERE era = ?1",
        "UPDATE alerts SET since = since + ?2 WHERE kind = 'silent'"
        " AND (node_id, since) IN (SELECT id, last_seen FROM nodes WHERE era = ?1)",
        "UPDATE nodes SET last_seen = last_seen + ?2 WHERE era = ?1",
        "UPDATE alerts SET fired = fired + ?2 WHERE fired_era = ?1",
        "UPDATE alerts SET cleared = cleared + ?2 WHERE cleared_era = ?1",
        "UPDATE rejects SET received = received + ?2 WHERE era = ?1",
    ):
        db.execute(change, (era, seconds))


def going_back(db: Connection, seconds: float) -> tuple[int, float]:
    """The era and the time that lie `seconds` ago, not counting steps or time powered off."""
    for era in reversed(_all(db)):
        if seconds <= era.seconds:
            break
        seconds -= era.seconds
    return era.id, era.end - seconds


def _all(db: Connection) -> list[Era]:
    return [Era(*row) for row in db.execute("SELECT * FROM eras ORDER BY id")]


def _standing(clock: list[Era]) -> tuple[bool, float]:
    return any(era.proven for era in clock), sum(era.seconds for era in clock)
