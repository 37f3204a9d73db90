"""What a spool needs after its rows have been salvaged: numbers that no frame has had."""

import secrets
import sqlite3

from node.support.salvage import Salvaged

EPOCH_NOTE = "epoch"
"""A second copy, on another page than the counters."""

# Frames after the last that waits may have been confirmed and removed. Four laps of the packets'
# counter clear those.
_JUMP = 1024


def mend_counters(db: sqlite3.Connection, found: Salvaged, known: tuple[int, ...] | None) -> None:
    """`known` are the counters as they were last read, if the spool was in use."""
    stored = db.execute("SELECT * FROM counters").fetchone()
    (waiting,) = db.execute("SELECT ifnull(max(sequence) + 1, 0) FROM frames").fetchone()
    note = db.execute("SELECT value FROM notes WHERE key = ?", (EPOCH_NOTE.encode(),)).fetchone()
    if counters := stored or known:
        epoch, sequence, *tallies = counters
        sequence = max(sequence, waiting) + _JUMP * (found.went_back or not stored)
    elif note and waiting:
        epoch, sequence, tallies = int(note[0]), waiting + _JUMP, [0, 0]
    else:
        epoch, sequence, tallies = secrets.randbits(63), waiting, [0, 0]
    db.execute("DELETE FROM counters")
    db.execute("INSERT INTO counters VALUES (?, ?, ?, ?)", (epoch, sequence, *tallies))
