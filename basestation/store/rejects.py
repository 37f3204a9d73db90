"""Messages and packets that were set aside, with the reason."""

from sqlite3 import Connection
from typing import Any

from basestation.store import eras

KEPT_REJECTS = 10_000
_KEPT_BYTES = 65_535
_NODES_LISTED = 20


def add_reject(db: Connection, node: str, received: float, reason: str, data: bytes) -> None:
    row = (node, received, reason, data[:_KEPT_BYTES], eras.present(db).id)
    last = db.execute("INSERT INTO rejects VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
    db.execute("DELETE FROM rejects WHERE id <= ? - ?", (last, KEPT_REJECTS))


def rejects_by_node(db: Connection) -> list[dict[str, Any]]:
    """Each node's `count`, and the time and `reason` of its `last`."""
    rows = db.execute(
        "SELECT node, count, received AS last, reason FROM rejects JOIN"
        " (SELECT max(id) AS id, count(*) AS count FROM rejects GROUP BY node) USING (id)"
        " ORDER BY id DESC LIMIT ?",
        (_NODES_LISTED,),
    )
    return [dict(row) for row in rows]
