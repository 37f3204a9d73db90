"""The limits that users have set on readings."""

import dataclasses
from sqlite3 import Connection
from typing import Literal


@dataclasses.dataclass(frozen=True)
class Threshold:
    reading: str
    side: Literal["above", "below"]
    value: float
    region: str = ""
    """Its key, for a camera's reading."""
    id: int | None = None

    def is_passed_by(self, value: float) -> bool:
        return value > self.value if self.side == "above" else value < self.value


def set_threshold(db: Connection, node_id: int, limit: Threshold) -> None:
    """It replaces any on the same side of the same reading."""
    row = (node_id, limit.reading, limit.region, limit.side, limit.value)
    db.execute("REPLACE INTO thresholds VALUES (NULL, ?, ?, ?, ?, ?)", row)


def list_thresholds(db: Connection) -> dict[int, list[Threshold]]:
    """By node."""
    found: dict[int, list[Threshold]] = {}
    query = "SELECT node_id, reading, side, value, region, id FROM thresholds ORDER BY id"
    for node_id, *values in db.execute(query):
        found.setdefault(node_id, []).append(Threshold(*values))
    return found


def remove_threshold(db: Connection, node_id: int, threshold_id: int) -> bool:
    query = "DELETE FROM thresholds WHERE node_id = ? AND id = ?"
    return db.execute(query, (node_id, threshold_id)).rowcount > 0
