"""A sensor's dated calibrations. None is ever deleted, so every change can be undone."""

import dataclasses
import time
from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np

from basestation.store import eras, queue
from basestation.store.nodes import find_node
from node.protocol.envelope import CAPACITANCE

_SLACK_SECONDS = 60


@dataclasses.dataclass(frozen=True)
class Stored:
    state: str
    valid_from: float
    source: str
    frames: int
    named: bool
    readings: bytes
    recorded: float = dataclasses.field(default_factory=time.time)
    id: int | None = None
    withdrawn: bool = False

    @property
    def values(self) -> np.ndarray:
        return np.frombuffer(self.readings, "<f8")


@dataclasses.dataclass(frozen=True)
class ListedCalibration:
    id: int | None
    state: str
    valid_from: float
    source: str
    frames: int
    recorded: float
    withdrawn: bool
    used: bool
    """Whether the readings of any time are solved with it."""
    doubts: list[str]


def list_calibrations(db: Connection, node: str) -> list[Stored]:
    columns = ", ".join(field.name for field in dataclasses.fields(Stored))
    rows = db.execute(f"SELECT {columns} FROM calibrations WHERE node = ? ORDER BY id", (node,))
    return [Stored(*row) for row in rows]


def add_calibration(db: Connection, node: str, calibration: Stored) -> int:
    values = dataclasses.asdict(calibration) | {"node": node, "era": eras.present(db).id}
    marks = ", ".join(f":{name}" for name in values)
    query = f"INSERT INTO calibrations ({', '.join(values)}) VALUES ({marks}) RETURNING id"
    return db.execute(query, values).fetchone()[0]


def correct_dates(db: Connection, correction: eras.Correction) -> None:
    """Of those recorded by a wrong clock. A date that the user gave lies outside its era."""
    era, seconds = correction.era, correction.seconds
    rows = db.execute(
        "UPDATE calibrations SET recorded = recorded + ?1,"
        " valid_from = valid_from + ?1 * (valid_from BETWEEN ?3 AND ?4)"
        " WHERE era = ?2 AND recorded BETWEEN ?3 AND ?4 RETURNING node, valid_from",
        (seconds, era.id, era.start - _SLACK_SECONDS, era.end + _SLACK_SECONDS),
    )
    for node, valid_from in rows.fetchall():
        if (node_id := find_node(db, node)) is not None:
            queue.requeue(db, node_id, CAPACITANCE, min(valid_from, valid_from - seconds))


def update_calibration(
    db: Connection, number: int, withdrawn: bool | None, valid_from: float | None
) -> None:
    db.execute(
        "UPDATE calibrations SET withdrawn = ifnull(?, withdrawn),"
        " valid_from = ifnull(?, valid_from) WHERE id = ?",
        (withdrawn, valid_from, number),
    )


def in_force(calibrations: Sequence[Stored], state: str, when: float) -> Stored | None:
    """The latest to be valid at `when`. Readings from before the first take the first."""
    newest_first = [c for c in reversed(calibrations) if c.state == state and not c.withdrawn]
    if not newest_first:
        return None
    when = max(when, min(stored.valid_from for stored in newest_first))
    return next(stored for stored in newest_first if stored.valid_from <= when)
