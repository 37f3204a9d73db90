"""Deleting old frames, with their results, when the user has asked for it."""

from sqlite3 import Connection

from basestation.store.database import transaction
from node.support.sqlite import used_bytes

_STEP = 200


def trim(db: Connection, since: float, before: float | None, max_bytes: float | None) -> int:
    """Delete some frames received between two times, or the oldest while the store is too large.

    Returns how many: call again until it is none. Age goes by the time of receipt, so that a
    node's wrong clock cannot cost its frames; `since` does as much for the station's own.
    """
    if max_bytes is not None and used_bytes(db) > max_bytes:
        deleted = 0
        with transaction(db):
            while deleted < _STEP and used_bytes(db) > max_bytes:
                if not db.execute(
                    "DELETE FROM frames WHERE id = (SELECT min(id) FROM frames)"
                ).rowcount:
                    break
                deleted += 1
        return deleted
    if before is None:
        return 0
    query = "SELECT id, received FROM frames WHERE received >= ? ORDER BY id LIMIT ?"
    old = [(id_,) for id_, received in db.execute(query, (since, _STEP)) if received < before]
    if old:
        with transaction(db):
            db.executemany("DELETE FROM frames WHERE id = ?", old)
    return len(old)
