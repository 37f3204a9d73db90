"""A sensor's dated calibrations. None is ever changed or deleted."""

import dataclasses
import time
from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np

STATES = ("empty", "full")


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

    @property
    def values(self) -> np.ndarray:
        return np.frombuffer(self.readings, "<f8")


def list_calibrations(db: Connection, node: str) -> list[Stored]:
    columns = ", ".join(field.name for field in dataclasses.fields(Stored))
    rows = db.execute(f"SELECT {columns} FROM calibrations WHERE node = ? ORDER BY id", (node,))
    return [Stored(*row) for row in rows]


def add_calibration(db: Connection, node: str, calibration: Stored) -> int:
    values = dataclasses.asdict(calibration) | {"node": node}
    marks = ", ".join(f":{name}" for name in values)
    query = f"INSERT INTO calibrations ({', '.join(values)}) VALUES ({marks}) RETURNING id"
    return db.execute(query, values).fetchone()[0]


def in_force(calibrations: Sequence[Stored], state: str, when: float) -> Stored | None:
    """The latest to be valid at `when`. Readings from before the first take the first."""
    newest_first = [stored for stored in reversed(calibrations) if stored.state == state]
    if not newest_first:
        return None
    when = max(when, min(stored.valid_from for stored in newest_first))
    return next(stored for stored in newest_first if stored.valid_from <= when)
