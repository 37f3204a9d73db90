"""The kinds of frame, each with its own settings, tables and solver."""

from sqlite3 import Connection

from basestation.kinds import capacitance, pictures

KINDS = {kind.code: kind for kind in (pictures.KIND, capacitance.KIND)}


def latest_png(db: Connection, node_id: int) -> bytes | None:
    """The node's newest picture or tomogram."""
    kinds = db.execute("SELECT kind FROM memories WHERE node_id = ?", (node_id,)).fetchall()
    return next(filter(None, (KINDS[kind].latest_png(db, node_id) for (kind,) in kinds)), None)
