"""The station and the nodes that it has heard."""

from collections.abc import Sequence
from sqlite3 import Connection, Row

from node.errors import SparsefieldError
from node.protocol.heartbeat import Heartbeat

MAX_TITLE = 60
TWIN_MARK = "~"
"""In the name of a twin, between its node's id and a number. No id has one."""


def station_id(db: Connection) -> str:
    return db.execute("SELECT id FROM station").fetchone()[0]


def find_node(db: Connection, name: str) -> int | None:
    row = db.execute("SELECT id FROM nodes WHERE name = ?", (name,)).fetchone()
    return row["id"] if row else None


def node_id(db: Connection, name: str) -> int:
    if (found := find_node(db, name)) is None:
        raise SparsefieldError(f"this station has not heard from a node named {name!r}")
    return found


def node_name(db: Connection, node_id: int) -> str:
    row = db.execute("SELECT name FROM nodes WHERE id = ?", (node_id,)).fetchone()
    return row["name"] if row else "a deleted node"


def node_count(db: Connection) -> int:
    return db.execute("SELECT count(*) FROM nodes").fetchone()[0]


def nodes_and_kinds(db: Connection, names: Sequence[str] | None = None) -> list[Row]:
    """`id`, `name` and `kind`, for each kind of frame that these nodes, or all, have sent."""
    wanted = {node_id(db, name) for name in names or ()}
    rows = db.execute(
        "SELECT id, name, kind FROM nodes JOIN node_kinds ON node_id = id ORDER BY 2, 3"
    )
    return [row for row in rows if not wanted or row["id"] in wanted]


def kinds_of(db: Connection, node_id: int) -> list[int]:
    query = "SELECT kind FROM node_kinds WHERE node_id = ?"
    return [kind for (kind,) in db.execute(query, (node_id,))]


def add_node(db: Connection, name: str, heard: float, era: int) -> int:
    query = "INSERT INTO nodes (name, last_seen, era) VALUES (?, ?, ?)"
    return int(db.execute(query, (name, heard, era)).lastrowid or 0)


def mark_heard(db: Connection, node_id: int, when: float, era: int) -> None:
    db.execute("UPDATE nodes SET last_seen = ?, era = ? WHERE id = ?", (when, era, node_id))


def save_heartbeat(db: Connection, node_id: int, heartbeat: Heartbeat) -> None:
    db.execute(
        "UPDATE nodes SET frames_at_failure = iif(ifnull(json_extract(heartbeat, '$.failures'), 0)"
        " < ?, frames_at_heartbeat, frames_at_failure), frames_at_heartbeat = frames, heartbeat = ?"
        " WHERE id = ?",
        (heartbeat.failures or 0, heartbeat.to_bytes().decode(), node_id),
    )


def is_retired(db: Connection, node_id: int) -> bool:
    return bool(db.execute("SELECT 1 FROM nodes WHERE id = ? AND retired", (node_id,)).fetchone())


def set_retired(db: Connection, node_id: int, retired: bool) -> None:
    db.execute("UPDATE nodes SET retired = ? WHERE id = ?", (retired, node_id))


def set_title(db: Connection, node_id: int, title: str) -> None:
    """With none, it is called by its name again."""
    if len(title) > MAX_TITLE or not title.isprintable():
        raise SparsefieldError(f"a node's name is one line of up to {MAX_TITLE} letters")
    query = "SELECT 1 FROM nodes WHERE id != ? AND ? IN (name, title)"
    if db.execute(query, (node_id, title)).fetchone():
        raise SparsefieldError(f"another node is already called {title!r}")
    db.execute("UPDATE nodes SET title = nullif(?, '') WHERE id = ?", (title, node_id))
