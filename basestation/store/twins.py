"""Two live nodes under one id. The later one's stream gets a node of its own, its twin."""

from sqlite3 import Connection, Row

from basestation.store.nodes import TWIN_MARK, node_name
from node.support.clock import DAY

_RETURNS, _WITHIN_SECONDS = 2, 3 * DAY


def note_turn(db: Connection, stream_id: int, last_stream_id: int, now: float) -> bool:
    """A stream sends again after another has. Returns whether the two are live side by side.

    A spare card lets the usual one return once. Two nodes both keep returning, with frames of
    the same days, which an archive that is sent beside a live camera does not have.
    """
    db.execute(
        "UPDATE streams SET returns = iif(abs(returned - ?1) < ?2, returns, 0) + 1, returned = ?1"
        " WHERE id = ?3",
        (now, _WITHIN_SECONDS, stream_id),
    )
    end = "(SELECT captured FROM frames WHERE stream_id = s.id ORDER BY sequence {})"
    return db.execute(
        f"SELECT count(*) = 2 AND max({end.format('ASC')}) <= min({end.format('DESC')})"
        " FROM streams s WHERE id IN (?, ?) AND returns >= ? AND abs(returned - ?) < ?",
        (stream_id, last_stream_id, _RETURNS, now, _WITHIN_SECONDS),
    ).fetchone()[0]


def add_twin(db: Connection, node_id: int, stream_id: int) -> int:
    """Moves the stream's frames to a new node, and returns its id. Their results are left."""
    (first,) = db.execute(
        "SELECT ifnull(twin_of, id) FROM nodes WHERE id = ?", (node_id,)
    ).fetchone()
    name = f"{node_name(db, first)}{TWIN_MARK}{len(family(db, first)) + 1}"
    twin = db.execute(
        "INSERT INTO nodes (name, last_seen, era, twin_of) SELECT ?, last_seen, era, ?"
        " FROM nodes WHERE id = ?",
        (name, first, node_id),
    ).lastrowid
    tally = (
        "UPDATE nodes SET (frames, bytes) = (SELECT nodes.frames {0} total(repeats IS NULL),"
        " nodes.bytes {0} total(f.bytes) FROM frames f WHERE stream_id = :stream) WHERE id = :{1}"
    )
    for change in (
        "UPDATE frames SET repeats = NULL WHERE node_id = :node AND repeats NOT NULL AND (stream_id"
        " = :stream) != (SELECT stream_id = :stream FROM frames f WHERE f.id = frames.repeats)",
        tally.format("-", "node"),
        tally.format("+", "twin"),
        "UPDATE streams SET node_id = :twin WHERE id = :stream",
        "UPDATE streams SET returns = 0 WHERE node_id IN (:node, :twin)",
        "UPDATE frames SET node_id = :twin WHERE stream_id = :stream",
        "INSERT INTO node_kinds SELECT :twin, kind, 0, max(id) FROM frames"
        " WHERE stream_id = :stream GROUP BY kind",
        "UPDATE node_kinds SET last_frame = (SELECT max(id) FROM frames"
        " WHERE node_id = :node AND kind = node_kinds.kind) WHERE node_id = :node",
        "INSERT INTO rosters SELECT :twin, roster, place, name FROM rosters WHERE node_id = :node",
        "INSERT INTO layouts SELECT :twin, epoch, sequence, layout FROM layouts"
        " WHERE node_id = :node",
    ):
        db.execute(change, {"node": node_id, "twin": twin, "stream": stream_id})
    return int(twin or 0)


def family(db: Connection, node_id: int) -> list[int]:
    """The node and its twins."""
    query = "SELECT id FROM nodes WHERE id = ?1 OR twin_of = ?1"
    return [id_ for (id_,) in db.execute(query, (node_id,))]


def list_twins(db: Connection) -> list[Row]:
    """`name`, `last_seen`, `twin_of`, and how far `apart` the two were last heard."""
    return db.execute(
        "SELECT t.name, t.twin_of, t.last_seen, abs(t.last_seen - n.last_seen) AS apart"
        " FROM nodes t JOIN nodes n ON n.id = t.twin_of WHERE t.twin_of NOT NULL"
    ).fetchall()
