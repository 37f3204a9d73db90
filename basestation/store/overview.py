"""How each node stands."""

import dataclasses
import functools
from sqlite3 import Connection

from basestation.store.schema import FAILED, QUEUED
from node.protocol.heartbeat import Heartbeat

# Checking one takes longer than all else that is read of its node.
_heartbeat = functools.lru_cache(maxsize=4096)(Heartbeat.from_bytes)


@dataclasses.dataclass(frozen=True)
class NodeOverview:
    id: int
    name: str
    last_seen: float
    frames: int
    bytes: int
    queued: int
    failed: int
    problem: str | None
    heartbeat: Heartbeat
    title: str
    """What the user calls it."""
    retired: bool
    failing: bool
    """Whether a capture has failed, with no frame since the heartbeat before that."""


def overview(db: Connection, name: str | None = None) -> list[NodeOverview]:
    rows = db.execute(
        f"""SELECT id, name, last_seen, frames, bytes, ifnull(title, name) AS title, retired,
            frames_at_failure IS frames AS failing,
            (SELECT count(*) FROM frames INDEXED BY frames_queued
                WHERE node_id = n.id AND state = {QUEUED}) AS queued,
            (SELECT count(*) FROM frames INDEXED BY frames_failed
                WHERE node_id = n.id AND state = {FAILED}) AS failed,
            ifnull(problem, (SELECT problem FROM frames INDEXED BY frames_failed
                WHERE node_id = n.id AND state = {FAILED} ORDER BY id DESC)) AS problem,
            CAST(ifnull(heartbeat, '{{}}') AS BLOB) AS heartbeat
        FROM nodes n WHERE ?1 IS NULL OR name = ?1 ORDER BY name""",
        (name,),
    )
    fields = [dict(row) for row in rows]
    for each in fields:
        each["heartbeat"] = _heartbeat(each["heartbeat"])
        each |= {name: bool(each[name]) for name in ("retired", "failing")}
    return [NodeOverview(**each) for each in fields]


def gaps(db: Connection, node_id: int) -> list[tuple[int, int]]:
    """The first and last sequence number of each run of frames that the store lacks."""
    found = []
    for stream_id, first, last, count in db.execute(
        "SELECT s.id, min(sequence), max(sequence), count(*) FROM streams s"
        " CROSS JOIN frames ON stream_id = s.id WHERE s.node_id = ? GROUP BY number",
        (node_id,),
    ).fetchall():
        if count <= last - first:
            found += db.execute(
                "SELECT before + 1, sequence - 1 FROM (SELECT sequence, lag(sequence)"
                " OVER (ORDER BY sequence) AS before FROM frames WHERE stream_id = ?)"
                " WHERE sequence - before > 1",
                (stream_id,),
            ).fetchall()
    return [(first, last) for first, last in found]
