"""Which frames are to be solved next, and recording what became of them."""

import dataclasses
import math
from sqlite3 import Connection, Row

from basestation.store import memories
from basestation.store.frames import IN_CAPTURE_ORDER
from basestation.store.memories import Position
from basestation.store.schema import FAILED, QUEUED, SOLVED
from node.support.clock import DAY

MAX_ATTEMPTS = 3
EARLIER_FRAME_SECONDS = DAY

_AFRESH = f"state = {QUEUED}, attempts = 0, awaits = NULL, due = 0"
_QUEUE = f"""
    SELECT id, captured, stream_id, sequence, repeats, packets, attempts, previewed,
        (packets >= expected OR due <= :now)
        AND (awaits IS NULL OR due + {EARLIER_FRAME_SECONDS} <= :now) AS ready
    FROM frames INDEXED BY frames_queued
    WHERE node_id = :node AND kind = :kind AND state = {QUEUED}
    ORDER BY {IN_CAPTURE_ORDER} LIMIT :limit"""


@dataclasses.dataclass(frozen=True)
class Turn:
    """Frames of one node, to be solved together."""

    node_id: int
    kind: int
    revision: int
    frames: dict[int, int]
    """Each frame's id, with the number of packets that it had."""
    memory: int | None = None
    """The id of the one that they take, if any."""
    preview: bool = False


def waiting(db: Connection) -> list[tuple[int, int]]:
    """Each node and kind that has queued frames."""
    rows = db.execute(
        "SELECT node_id, kind FROM node_kinds m WHERE EXISTS (SELECT 1 FROM frames INDEXED BY"
        f" frames_queued WHERE node_id = m.node_id AND kind = m.kind AND state = {QUEUED})"
    )
    return [(node_id, kind) for node_id, kind in rows]


def next_turn(
    db: Connection, node_id: int, kind: int, now: float, batch: int, previews: bool
) -> Turn | None:
    """The node's oldest queued frames that wait for nothing, or first a preview of its newest."""
    # Read before the frames: should a rebuild come in between, the turn is seen to be stale.
    revision, ends = _revision(db, node_id, kind), memories.positions(db, node_id, kind)
    values = {"node": node_id, "kind": kind, "now": now, "limit": batch}
    head = db.execute(_QUEUE.format("ASC"), values).fetchall()
    if not head:
        return None
    memory = memories.choose(ends, head[0])
    rows = _run(head, ends, memory)
    if any(row["attempts"] for row in rows):
        rows = rows[:1]
    newest = previews and db.execute(_QUEUE.format("DESC"), values | {"limit": 1}).fetchone()
    if newest and not (newest["previewed"] or newest["repeats"] or newest in rows):
        # A memory that ends in the future has met a wrong clock.
        is_late = any(Position.of(newest) <= end and end.captured <= now for end in ends.values())
        if not is_late:
            return Turn(node_id, kind, revision, {newest["id"]: newest["packets"]}, preview=True)
    frames = {row["id"]: row["packets"] for row in rows}
    return Turn(node_id, kind, revision, frames, memory) if frames else None


def is_stale(db: Connection, turn: Turn) -> bool:
    """Whether a rebuild or retention has overtaken the turn."""
    return _revision(db, turn.node_id, turn.kind) != turn.revision or not all(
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
    memories.save(db, turn.memory, list(turn.frames)[-1], memory)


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


def requeue(db: Connection, node_id: int, kind: int, since: float = -math.inf) -> int:
    """Queue the node's frames from a capture time on again. Returns how many, without repeats."""
    where, values = "WHERE node_id = ? AND kind = ? AND captured >= ?", (node_id, kind, since)
    query = "UPDATE node_kinds SET revision = revision + 1 WHERE node_id = ? AND kind = ?"
    db.execute(query, (node_id, kind))
    db.execute(f"DELETE FROM memories {where}", values)
    db.execute(f"UPDATE frames SET {_AFRESH} {where}", values)
    query = f"SELECT count(*) FROM frames {where} AND repeats IS NULL"
    return db.execute(query, values).fetchone()[0]


def requeue_frame(db: Connection, frame_id: int) -> None:
    db.execute(
        "UPDATE node_kinds SET revision = revision + 1"
        " WHERE (node_id, kind) = (SELECT node_id, kind FROM frames WHERE id = ?)",
        (frame_id,),
    )
    db.execute(f"UPDATE frames SET {_AFRESH} WHERE id = ?", (frame_id,))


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


def _run(head: list[Row], ends: dict[int, Position], memory: int | None) -> list[Row]:
    """The first frames that wait for nothing, for as long as each takes the memory of the last."""
    rows: list[Row] = []
    own = memory or max(ends, default=0) + 1
    for row in head:
        if not row["ready"]:
            break
        if rows and memories.choose(ends | {own: Position.of(rows[-1])}, row) != own:
            break
        rows.append(row)
    return rows


def _revision(db: Connection, node_id: int, kind: int) -> int:
    """A node that has just been deleted has none."""
    query = "SELECT ifnull(max(revision), -1) FROM node_kinds WHERE node_id = ? AND kind = ?"
    return db.execute(query, (node_id, kind)).fetchone()[0]


def _mark_previewed(db: Connection, turn: Turn) -> None:
    db.executemany("UPDATE frames SET previewed = 1 WHERE id = ?", zip(turn.frames))
