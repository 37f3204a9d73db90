"""Deleting a node with all that is stored of it."""

import time
from sqlite3 import Connection

from basestation.store.database import transaction
from basestation.store.nodes import node_name

# The station's other writers get their turn between steps.
_STEP, _PAUSE_SECONDS = 2000, 0.12


def delete_node(db: Connection, node_id: int) -> None:
    """If it is interrupted, the node is left with its latest frames."""
    some = "DELETE FROM frames WHERE id IN (SELECT id FROM frames WHERE node_id = ? LIMIT ?)"
    while True:
        with transaction(db):
            if db.execute(some, (node_id, _STEP)).rowcount < _STEP:
                name = node_name(db, node_id)
                for table in ("labels", "rejects"):
                    db.execute(f"DELETE FROM {table} WHERE node = ?", (name,))
                db.execute("UPDATE nodes SET twin_of = NULL WHERE twin_of = ?", (node_id,))
                return _delete(db, "nodes", f"id = {node_id:d}")
        time.sleep(_PAUSE_SECONDS)


def _delete(db: Connection, table: str, condition: str) -> None:
    """With the rows that refer to them, in the tables of every kind."""
    referring = db.execute(
        'SELECT t.name, k."from" FROM sqlite_schema t, pragma_foreign_key_list(t.name) k'
        """ WHERE t.type = 'table' AND k."table" = ?1 AND t.name != ?1""",
        (table,),
    ).fetchall()
    for other, column in referring:
        _delete(db, other, f"{column} IN (SELECT rowid FROM {table} WHERE {condition})")
    db.execute(f"DELETE FROM {table} WHERE {condition}")
