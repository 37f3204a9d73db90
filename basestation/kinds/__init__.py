"""The kinds of frame, each with its own settings, tables and solver."""

from sqlite3 import Connection

from basestation.kinds import capacitance, pictures
from basestation.store.nodes import kinds_of

KINDS = {kind.code: kind for kind in (pictures.KIND, capacitance.KIND)}


def latest_png(db: Connection, node_id: int) -> bytes | None:
    """The node's newest picture or tomogram."""
    pngs = (KINDS[kind].latest_png(db, node_id) for kind in kinds_of(db, node_id))
    return next(filter(None, pngs), None)
