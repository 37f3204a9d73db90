"""Which pictures the alerts have yet to look at."""

import itertools
from collections.abc import Iterable
from sqlite3 import Connection

from basestation.store.schema import QUEUED


def waiting(db: Connection) -> list[int]:
    """The nodes that have any."""
    query = "SELECT id FROM nodes n WHERE EXISTS (SELECT 1 FROM frames WHERE node_id = n.id AND {})"
    return [id_ for (id_,) in db.execute(query.format("unjudged"))]


def next_frames(db: Connection, node_id: int, until: float, count: int) -> dict[int, float]:
    """Their capture times by id, up to the first that is still to be solved in its turn."""
    rows = db.execute(
        "SELECT id, captured, state FROM frames INDEXED BY frames_unjudged"
        " WHERE node_id = ? AND unjudged AND captured <= ? ORDER BY captured LIMIT ?",
        (node_id, until, count),
    ).fetchall()
    return {row[0]: row[1] for row in itertools.takewhile(lambda row: row[2] != QUEUED, rows)}


def judged_to(db: Connection, node_id: int, until: float) -> float:
    """The latest capture time, up to `until`, that has been looked at."""
    row = db.execute(
        "SELECT captured FROM frames WHERE node_id = ? AND captured <= ?"
        " AND NOT unjudged AND repeats IS NULL ORDER BY captured DESC",
        (node_id, until),
    ).fetchone()
    return row[0] if row else 0.0


def mark_judged(db: Connection, ids: Iterable[int]) -> None:
    db.executemany("UPDATE frames SET unjudged = 0 WHERE id = ?", zip(ids))
