"""Reading stored frames."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from sqlite3 import Connection, Row

from node.errors import SparsefieldError
from node.protocol.envelope import split_packets

_FRAMES = """
    SELECT f.id, epoch, sequence, captured, p.packets
    FROM frames f JOIN streams s ON s.id = stream_id JOIN payloads p ON frame_id = f.id"""


@dataclasses.dataclass(frozen=True)
class Frame:
    id: int
    epoch: int
    sequence: int
    captured: float
    packets: list[bytes]


def node_id(db: Connection, name: str) -> int:
    row = db.execute("SELECT id FROM nodes WHERE name = ?", (name,)).fetchone()
    if row is None:
        raise SparsefieldError(f"this station has not heard from a node named {name!r}")
    return row["id"]


def read_frames(
    db: Connection, node_id: int, kind: int, since: float = 0.0, until: float = math.inf
) -> Iterator[Frame]:
    """By capture time."""
    where = "f.node_id = ? AND kind = ? AND captured BETWEEN ? AND ? ORDER BY captured"
    return map(_frame, db.execute(f"{_FRAMES} WHERE {where}", (node_id, kind, since, until)))


def frames_by_id(db: Connection, ids: Sequence[int]) -> list[Frame]:
    """Those that are still stored, in the order given."""
    return [_frame(row) for id_ in ids for row in db.execute(f"{_FRAMES} WHERE f.id = ?", (id_,))]


def nodes_and_kinds(db: Connection, names: Sequence[str] | None = None) -> list[Row]:
    """`id`, `name` and `kind`, for each kind of frame that these nodes, or all, have sent."""
    wanted = {node_id(db, name) for name in names or ()}
    rows = db.execute(
        "SELECT id, name, kind FROM nodes JOIN memories ON node_id = id ORDER BY 2, 3"
    )
    return [row for row in rows if not wanted or row["id"] in wanted]


def _frame(row: Row) -> Frame:
    packets = split_packets(row["packets"])
    return Frame(row["id"], row["epoch"], row["sequence"], row["captured"], packets)
