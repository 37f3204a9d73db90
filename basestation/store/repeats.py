"""Pictures that are sent more than once. Results are kept under the first sending's frame."""

from collections.abc import Iterator
from sqlite3 import Connection

from basestation.store.streams import FILED, Filed, filed
from node.protocol.envelope import split_packets


def with_fingerprint(db: Connection, node_id: int, fingerprint: bytes | None) -> Filed | None:
    query = f"{FILED} WHERE node_id = ? AND fingerprint = ? AND repeats IS NULL"
    return filed(db.execute(query, (node_id, fingerprint)).fetchone())


def taken_at(
    db: Connection, node_id: int, clock: float, fingerprint: bytes | None
) -> Iterator[Filed]:
    """First sendings that their node dated so, unless two fingerprints tell them apart."""
    rows = db.execute(
        f"{FILED} WHERE node_id = ?1 AND captured = ?2 AND clock = ?2 AND repeats IS NULL"
        " AND (fingerprint IS NULL OR ?3 IS NULL) ORDER BY id",
        (node_id, clock, fingerprint),
    )
    return filter(None, map(filed, rows.fetchall()))


def learn_fingerprint(db: Connection, frame_id: int, fingerprint: bytes | None) -> None:
    query = "UPDATE frames SET fingerprint = ? WHERE id = ? AND fingerprint IS NULL"
    db.execute(query, (fingerprint, frame_id))


def packets_sent(db: Connection, first_id: int) -> list[list[bytes]]:
    """Of each sending of a picture, as they came."""
    rows = db.execute(
        "SELECT p.packets FROM frames JOIN payloads p ON frame_id = id"
        " WHERE id = ?1 OR repeats = ?1 ORDER BY id",
        (first_id,),
    )
    return [split_packets(packets) for (packets,) in rows]
