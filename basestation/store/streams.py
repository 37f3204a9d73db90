"""Streams: a node's runs of sequence numbers, and the frames filed under them."""

from sqlite3 import Connection, Row
from typing import NamedTuple

from node.protocol.envelope import split_packets
from node.protocol.radio_tags import EPOCHS

FILED = """
    SELECT id, node_id, stream_id, kind, captured, timing, clock, repeats, p.packets
    FROM frames JOIN payloads p ON frame_id = id"""

_COPIES_OF_A_STATE = 4
_OF_FAMILY = "node_id IN (SELECT id FROM nodes WHERE id = ?1 OR twin_of = ?1)"


class Filed(NamedTuple):
    """A frame, as it is stored under some sequence number."""

    id: int
    node_id: int
    stream_id: int
    kind: int
    captured: float
    timing: str
    clock: float
    repeats: int | None
    packets: list[bytes]


def filed(row: Row | None) -> Filed | None:
    """From a row of `FILED`."""
    return Filed(**{**row, "packets": split_packets(row["packets"])}) if row else None


def streams_of(db: Connection, node_id: int, epoch: int) -> list[int]:
    """Newest first, with its twins'. An epoch has several if its state was copied."""
    query = f"SELECT id FROM streams WHERE {_OF_FAMILY} AND epoch = ?2 ORDER BY id DESC LIMIT ?3"
    return [id_ for (id_,) in db.execute(query, (node_id, epoch, _COPIES_OF_A_STATE))]


def owner_of(db: Connection, stream_id: int) -> int:
    return db.execute("SELECT node_id FROM streams WHERE id = ?", (stream_id,)).fetchone()[0]


def last_to_send(db: Connection, node_id: int, kind: int) -> int | None:
    """The stream of the last such frame that came from the node."""
    row = db.execute(
        "SELECT stream_id FROM node_kinds k CROSS JOIN frames ON id = last_frame"
        " WHERE k.node_id = ? AND k.kind = ?",
        (node_id, kind),
    ).fetchone()
    return row and row[0]


def filed_under(db: Connection, stream_id: int, sequence: int) -> Filed | None:
    query = f"{FILED} WHERE stream_id = ? AND sequence = ?"
    return filed(db.execute(query, (stream_id, sequence)).fetchone())


def numbered_alike(db: Connection, node_id: int, epoch: int, sequence: int) -> list[Filed]:
    """The stored frames of that number. A radio gives only an epoch's low bits."""
    streams = streams_of(db, node_id, epoch) + streams_of(db, node_id, epoch % EPOCHS)
    return [*filter(None, (filed_under(db, stream_id, sequence) for stream_id in streams))]


def nodes_with_epoch(db: Connection, epoch: int) -> list[int]:
    query = "SELECT DISTINCT node_id FROM streams WHERE epoch IN (?, ?)"
    return [node_id for (node_id,) in db.execute(query, (epoch, epoch % EPOCHS))]


def whole_epoch(db: Connection, node_id: int, low_bits: int) -> tuple[int, int] | None:
    """The id and epoch of the node's latest stream whose epoch ends in these bits."""
    query = "SELECT id, epoch FROM streams WHERE node_id = ? AND epoch & ? = ? ORDER BY number DESC"
    return db.execute(query, (node_id, EPOCHS - 1, low_bits)).fetchone()


def is_of_twin(db: Connection, node_id: int, low_bits: int) -> bool:
    """Whether only a twin of the node has an epoch that ends in these bits."""
    query = f"SELECT node_id FROM streams WHERE {_OF_FAMILY} AND epoch & ?2 = ?3"
    owners = {owner for (owner,) in db.execute(query, (node_id, EPOCHS - 1, low_bits))}
    return bool(owners) and node_id not in owners


def frame_by_tag(db: Connection, node_id: int, low_bits: int, sequence: int) -> int | None:
    """The id that a frame's results are stored under, from the low bits of its epoch."""
    row = db.execute(
        "SELECT ifnull(repeats, f.id) FROM streams s CROSS JOIN frames f ON stream_id = s.id"
        " WHERE s.node_id = ? AND epoch & ? = ? AND sequence = ? ORDER BY number DESC",
        (node_id, EPOCHS - 1, low_bits, sequence),
    ).fetchone()
    return row and row[0]


def learn_epoch(db: Connection, node_id: int, epoch: int) -> None:
    """A radio tells only an epoch's low bits. The node's card, or MQTT, brings the rest."""
    query = "UPDATE streams SET epoch = ? WHERE node_id = ? AND epoch = ?"
    db.execute(query, (epoch, node_id, epoch % EPOCHS))


def newest_sequence(db: Connection, stream_id: int) -> int | None:
    query = "SELECT max(sequence) FROM frames WHERE stream_id = ?"
    return db.execute(query, (stream_id,)).fetchone()[0]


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
    added = db.execute(
        "INSERT INTO streams (node_id, number, epoch) SELECT ?1, ifnull(max(number), 0) + 1, ?2"
        " FROM streams WHERE node_id = ?1",
        (node_id, epoch),
    )
    return int(added.lastrowid or 0)
