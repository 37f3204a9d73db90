"""Streams: a node's runs of sequence numbers, and the frames filed under them."""

from sqlite3 import Connection, Row
from typing import NamedTuple

from node.protocol.envelope import split_packets
from node.protocol.radio_tags import EPOCHS

_COPIES_OF_A_STATE = 4


class Filed(NamedTuple):
    """A frame, as it is stored under some sequence number."""

    id: int
    stream_id: int
    kind: int
    captured: float
    timing: str
    packets: list[bytes]


def streams_of(db: Connection, node_id: int, epoch: int) -> list[int]:
    """Newest first. An epoch has several if the node's state was restored from a copy."""
    query = "SELECT id FROM streams WHERE node_id = ? AND epoch = ? ORDER BY id DESC LIMIT ?"
    return [id_ for (id_,) in db.execute(query, (node_id, epoch, _COPIES_OF_A_STATE))]


def filed_under(db: Connection, stream_id: int, sequence: int) -> Filed | None:
    row = db.execute(
        "SELECT id, stream_id, kind, captured, timing, p.packets"
        " FROM frames JOIN payloads p ON frame_id = id WHERE stream_id = ? AND sequence = ?",
        (stream_id, sequence),
    ).fetchone()
    return row and Filed(**{**row, "packets": split_packets(row["packets"])})


def find_copy(
    db: Connection, node_id: int, epoch: int, sequence: int, packets: list[bytes]
) -> Filed | None:
    """The stored frame that has any of `packets`. A radio gives only an epoch's low bits."""
    streams = streams_of(db, node_id, epoch) + streams_of(db, node_id, epoch % EPOCHS)
    held = (filed_under(db, stream_id, sequence) for stream_id in streams)
    return next((each for each in held if each and set(each.packets) & set(packets)), None)


def nodes_with_epoch(db: Connection, epoch: int) -> list[int]:
    query = "SELECT DISTINCT node_id FROM streams WHERE epoch IN (?, ?)"
    return [node_id for (node_id,) in db.execute(query, (epoch, epoch % EPOCHS))]


def whole_epoch(db: Connection, node_id: int, low_bits: int) -> tuple[int, int] | None:
    """The id and epoch of the node's latest stream whose epoch ends in these bits."""
    query = "SELECT id, epoch FROM streams WHERE node_id = ? AND epoch & ? = ? ORDER BY number DESC"
    return db.execute(query, (node_id, EPOCHS - 1, low_bits)).fetchone()


def learn_epoch(db: Connection, node_id: int, epoch: int) -> None:
    """A radio tells only an epoch's low bits. The node's card, or MQTT, brings the rest."""
    query = "UPDATE streams SET epoch = ? WHERE node_id = ? AND epoch = ?"
    db.execute(query, (epoch, node_id, epoch % EPOCHS))


def newest_sequence(db: Connection, stream_id: int) -> int | None:
    query = "SELECT max(sequence) FROM frames WHERE stream_id = ?"
    return db.execute(query, (stream_id,)).fetchone()[0]


def frames_in(db: Connection, stream_id: int, at_most: int) -> int:
    query = "SELECT count(*) FROM (SELECT 1 FROM frames WHERE stream_id = ? LIMIT ?)"
    return db.execute(query, (stream_id, at_most)).fetchone()[0]


def advance_to(db: Connection, stream_id: int, sequence: int) -> int:
    """How many frames this one is ahead of all the others that are stored."""
    query = "SELECT sequence FROM frames WHERE stream_id = ? AND sequence != ? ORDER BY 1 DESC"
    newest = db.execute(query, (stream_id, sequence)).fetchone()
    return max(0, sequence - newest[0]) if newest else 1


def frame_before(db: Connection, stream_id: int, sequence: int) -> Row | None:
    """Its `sequence`, `captured` and `clock`."""
    return db.execute(
        "SELECT sequence, captured, clock FROM frames WHERE stream_id = ? AND sequence < ?"
        " ORDER BY sequence DESC LIMIT 1",
        (stream_id, sequence),
    ).fetchone()


def nearest_by_clock(db: Connection, stream_id: int, clock: float) -> Row | None:
    """`sequence` and `clock` of the last frame up to that time, or else of the first after it."""
    query = "SELECT sequence, clock FROM frames WHERE stream_id = ? AND clock {} ? ORDER BY 1 {}"
    return (
        db.execute(query.format("<=", "DESC"), (stream_id, clock)).fetchone()
        or db.execute(query.format(">", "ASC"), (stream_id, clock)).fetchone()
    )


def add_stream(db: Connection, node_id: int, epoch: int) -> int:
    """What the stream before it still awaits will not come now."""
    db.execute(
        "UPDATE frames SET awaits = NULL WHERE awaits IS NOT NULL"
        " AND stream_id = (SELECT id FROM streams WHERE node_id = ? ORDER BY number DESC)",
        (node_id,),
    )
    added = db.execute(
        "INSERT INTO streams SELECT NULL, ?1, ifnull(max(number), 0) + 1, ?2"
        " FROM streams WHERE node_id = ?1",
        (node_id, epoch),
    )
    return int(added.lastrowid or 0)


def slot_in(db: Connection, node_id: int, stream_id: int, start: float | None) -> None:
    """Put a stream before those that began after `start`, or else before the latest."""
    others = db.execute(
        "SELECT id, (SELECT captured FROM frames WHERE stream_id = s.id ORDER BY sequence)"
        " FROM streams s WHERE node_id = ? AND id != ? ORDER BY number",
        (node_id, stream_id),
    ).fetchall()
    if start is None:
        later = others[-1:]
    else:
        first = next((at for at, row in enumerate(others) if (row[1] or 0) > start), len(others))
        later = others[first:]
    db.execute("PRAGMA defer_foreign_keys = ON")
    for old, _ in later:
        ((new,),) = db.execute(
            "UPDATE streams SET id = (SELECT max(id) + 1 FROM streams),"
            " number = (SELECT max(number) + 1 FROM streams WHERE node_id = ?)"
            " WHERE id = ? RETURNING id",
            (node_id, old),
        ).fetchall()
        db.execute("UPDATE frames SET stream_id = ? WHERE stream_id = ?", (new, old))
        db.execute("UPDATE memories SET stream_id = ? WHERE stream_id = ?", (new, old))
