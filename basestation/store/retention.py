"""Deleting old frames, with their results, when the user has asked for it."""

from sqlite3 import Connection

from basestation.store.database import transaction, used_bytes

_STEP = 200


def trim(db: Connection, before: float | None, max_bytes: float | None) -> int:
    """Delete some frames received before a time, or the oldest while the store is too large.

    Returns how many: call again until it is none. Frames go by when they were received, so a
    node's wrong clock cannot cost its frames.
    """
    too_large = max_bytes is not None and used_bytes(db) > max_bytes
    oldest = db.execute("SELECT id, received FROM frames ORDER BY id LIMIT ?", (_STEP,)).fetchall()
    doomed = [id_ for id_, received in oldest if before is not None and received < before]
    if not doomed and not (too_large and oldest):
        return 0
    deleted = 0
    with transaction(db):
        for id_, _ in oldest:
            if id_ in doomed or (max_bytes is not None and used_bytes(db) > max_bytes):
                deleted += db.execute("DELETE FROM frames WHERE id = ?", (id_,)).rowcount
    return deleted
