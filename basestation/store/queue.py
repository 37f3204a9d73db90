"""Which frames are to be solved next, and recording what became of them."""

import dataclasses
import itertools
from collections.abc import Sequence
from sqlite3 import Connection, Row

from basestation.store.schema import FAILED, QUEUED, SOLVED
from node.support.clock import DAY

MAX_ATTEMPTS = 3
EARLIER_FRAME_SECONDS = DAY

_QUEUE = f"""
    SELECT id, stream_id, sequence, packets, attempts, previewed,
        (packets >= expected OR due <= :now)
        AND (awaits IS NULL OR due + {EARLIER_FRAME_SECONDS} <= :now) AS ready
    FROM frames INDEXED BY frames_queued
    WHERE node_id = :node AND kind = :kind AND state = {QUEUED}
    ORDER BY stream_id {{0}}, sequence {{0}} LIMIT :limit"""


@dataclasses.dataclass(frozen=True)
class Turn:
    """Frames of one node, to be solved together."""

    node_id: int
    kind: int
    revision: int
    frames: dict[int, int]
    """Each frame's id, with the number of packets that it had."""
    alone: bool = False
    preview: bool = False


def waiting(db: Connection) -> list[tuple[int, int]]:
    """Each node and kind that has queued frames."""
    rows = db.execute(
        "SELECT node_id, kind FROM memories m WHERE EXISTS (SELECT 1 FROM frames INDEXED BY"
        f" frames_queued WHERE node_id = m.node_id AND kind = m.kind AND state = {QUEUED})"
    )
    return [(node_id, kind) for node_id, kind in rows]


def next_turn(
    db: Connection, node_id: int, kind: int, now: float, batch: int, previews: bool
) -> Turn | None:
    """The node's oldest queued frames that wait for nothing, or first a preview of its newest."""
    # Read before the frames: should a rebuild come in between, the turn is seen to be stale.
    memory = db.execute(
        "SELECT revision, stream_id, sequence FROM memories WHERE node_id = ? AND kind = ?",
        (node_id, kind),
    ).fetchone()
    values = {"node": node_id, "kind": kind, "now": now, "limit": batch}
    head = db.execute(_QUEUE.format("ASC"), values).fetchall()
    rows = list(itertools.takewhile(lambda row: row["ready"], head))
    solved_to = (memory["stream_id"], memory["sequence"])
    late = bool(rows) and (rows[0]["stream_id"], rows[0]["sequence"]) <= solved_to
    if late or any(row["attempts"] for row in rows):
        rows = rows[:1]

    def turn(chosen: Sequence[Row], alone: bool, preview: bool = False) -> Turn:
        frames = {row["id"]: row["packets"] for row in chosen}
        return Turn(node_id, kind, memory["revision"], frames, alone, preview)

    if previews and head:
        newest = db.execute(_QUEUE.format("DESC"), values | {"limit": 1}).fetchone()
        if (
            newest
            and not newest["previewed"]
            and (newest["stream_id"], newest["sequence"]) > solved_to
            and newest["id"] not in [row["id"] for row in rows]
        ):
            return turn([newest], alone=True, preview=True)
    return turn(rows, alone=late) if rows else None


def read_memory(db: Connection, turn: Turn) -> bytes | None:
    query = "SELECT data FROM memories WHERE node_id = ? AND kind = ?"
    return None if turn.alone else db.execute(query, (turn.node_id, turn.kind)).fetchone()[0]


def is_stale(db: Connection, turn: Turn) -> bool:
    """Whether a rebuild or retention has overtaken the turn."""
    query = "SELECT revision FROM memories WHERE node_id = ? AND kind = ?"
    return db.execute(query, (turn.node_id, turn.kind)).fetchone()[0] != turn.revision or not all(
        db.execute("SELECT 1 FROM frames WHERE id = ?", (id_,)).fetchone() for id_ in turn.frames
    )


def mark_solved(db: Connection, turn: Turn, memory: bytes | None) -> None:
    set_problem(db, turn.node_id, None)
    if turn.preview:
        _mark_previewed(db, turn)
        return
    # A frame that has gained packets meanwhile stays queued.
    db.executemany(
        f"UPDATE frames SET state = {SOLVED}, previewed = 1, attempts = 0, problem = NULL"
        " WHERE id = ? AND packets = ?",
        turn.frames.items(),
    )
    if not turn.alone:
        db.execute(
            "UPDATE memories SET data = ?, (stream_id, sequence) ="
            " (SELECT stream_id, sequence FROM frames WHERE id = ?) WHERE node_id = ? AND kind = ?",
            (memory, list(turn.frames)[-1], turn.node_id, turn.kind),
        )


def mark_attempt(db: Connection, turn: Turn, problem: str, final: bool) -> None:
    """The frames are then tried one at a time, so that only the one at fault is given up."""
    if turn.preview:
        _mark_previewed(db, turn)
        return
    limit = 1 if final else MAX_ATTEMPTS
    db.executemany(
        "UPDATE frames SET attempts = attempts + 1, problem = ?,"
        f" state = iif(? AND attempts + 1 >= ?, {FAILED}, state) WHERE id = ?",
        [(problem, len(turn.frames) == 1, limit, id_) for id_ in turn.frames],
    )


def set_problem(db: Connection, node_id: int, problem: str | None) -> None:
    db.execute(
        "UPDATE nodes SET problem = ?1 WHERE id = ?2 AND problem IS NOT ?1", (problem, node_id)
    )


def problem_of(db: Connection, node_id: int) -> str | None:
    """Why none of the node's frames can be solved at present."""
    return db.execute("SELECT problem FROM nodes WHERE id = ?", (node_id,)).fetchone()[0]


def retry_failed(db: Connection) -> None:
    db.execute(f"UPDATE frames SET state = {QUEUED}, attempts = 0 WHERE state = {FAILED}")


def requeue(db: Connection, node_id: int, kind: int) -> int:
    """Drop the node's memory and queue all its frames again. Returns how many."""
    where = "WHERE node_id = ? AND kind = ?"
    db.execute(
        "UPDATE memories SET revision = revision + 1, stream_id = 0, sequence = 0, data = NULL "
        + where,
        (node_id, kind),
    )
    return db.execute(
        f"UPDATE frames SET state = {QUEUED}, attempts = 0, awaits = NULL, due = 0 {where}",
        (node_id, kind),
    ).rowcount


def queued_count(db: Connection) -> int:
    return db.execute(f"SELECT count(*) FROM frames WHERE state = {QUEUED}").fetchone()[0]


def queued_up_to(db: Connection, node_id: int, kind: int, last_frame: int) -> int:
    return db.execute(
        "SELECT count(*) FROM frames INDEXED BY frames_queued"
        f" WHERE node_id = ? AND kind = ? AND state = {QUEUED} AND id <= ?",
        (node_id, kind, last_frame),
    ).fetchone()[0]


def last_frame_id(db: Connection) -> int:
    return db.execute("SELECT ifnull(max(id), 0) FROM frames").fetchone()[0]


def solved_in_order(db: Connection, kind: int) -> dict[int, float]:
    """For each node, up to what capture time. A preview of a newer frame does not count."""
    rows = db.execute(
        "SELECT m.node_id, captured FROM memories m CROSS JOIN frames USING (stream_id, sequence)"
        " WHERE m.kind = ?",
        (kind,),
    )
    return dict(rows)


def _mark_previewed(db: Connection, turn: Turn) -> None:
    db.executemany("UPDATE frames SET previewed = 1 WHERE id = ?", zip(turn.frames))
