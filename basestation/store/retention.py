"""Deleting old frames, with their results, when the user has asked for it."""

import time
from collections.abc import Sequence
from sqlite3 import Connection, Row

from basestation.store import eras
from basestation.store.database import transaction
from node.support.clock import PHOTOGRAPHS_SINCE, SET_SINCE
from node.support.sqlite import used_bytes

_STEP = 200


def trim(db: Connection, seconds: float | None, max_bytes: float | None) -> list[Row]:
    """Delete some of the oldest frames if the store is too large, or some kept for `seconds`.

    Returns what `delete_frames` does: call again until there is nothing.
    """
    deleted: list[Row] = []
    if max_bytes is not None and used_bytes(db) > max_bytes:
        with transaction(db):
            while len(deleted) < _STEP and used_bytes(db) > max_bytes and (oldest := _oldest(db)):
                deleted += delete_frames(db, [oldest])
    elif seconds is not None and (expired := _expired(db, seconds)):
        with transaction(db):
            deleted = delete_frames(db, expired)
    return deleted


def delete_frames(db: Connection, ids: Sequence[int]) -> list[Row]:
    """With their repeats. Returns `node_id`, `captured` and `repeats` of each that has gone."""
    query = "DELETE FROM frames WHERE id = ?1 OR repeats = ?1 RETURNING node_id, captured, repeats"
    return [row for id_ in ids for row in db.execute(query, (id_,)).fetchall()]


def _oldest(db: Connection) -> int | None:
    """By capture time. A frame whose time cannot be right goes when it is the first that came."""
    first = db.execute("SELECT id, captured FROM frames ORDER BY id").fetchone()
    if first is None or not PHOTOGRAPHS_SINCE <= first["captured"] <= time.time():
        return first and first["id"]
    query = "SELECT id FROM frames WHERE captured >= ? ORDER BY captured, id"
    return db.execute(query, (PHOTOGRAPHS_SINCE,)).fetchone()["id"]


def _expired(db: Connection, seconds: float) -> list[int]:
    """By the time that has really passed since they came, so that no wrong clock costs a frame."""
    era, before = eras.going_back(db, seconds)
    if not era:  # Its steps are not known, so the date must agree too.
        before = min(before, time.time() - seconds)
    query = "SELECT id, era, received FROM frames WHERE era OR received >= ? ORDER BY id LIMIT ?"
    rows = db.execute(query, (SET_SINCE, _STEP))
    return [row["id"] for row in rows if (row["era"], row["received"]) < (era, before)]
