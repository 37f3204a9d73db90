"""The stored orders, and each node's standing with them."""

import json
import secrets
import time
from sqlite3 import Connection, Row
from typing import Literal

from basestation.kinds.pictures.changes import shards
from basestation.kinds.pictures.orders import devices
from node.errors import SparsefieldError
from node.protocol.orders import SHORT, Order, Task, kind_of
from node.protocol.replies import Capacity, Standing

MIGRATIONS = (
    """
    -- As `replies.Standing`, from the last that came.
    CREATE TABLE standings (
        node_id INTEGER PRIMARY KEY REFERENCES nodes,
        epoch INTEGER NOT NULL,
        serial INTEGER NOT NULL,
        is_off INTEGER NOT NULL,
        sleeps INTEGER NOT NULL,
        piece_bytes INTEGER NOT NULL,   -- 0 unless it is on a radio
        pieces_a_day INTEGER NOT NULL,
        airtime REAL NOT NULL,
        settings TEXT);                 -- as JSON

    CREATE TABLE orders (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        node_id INTEGER NOT NULL REFERENCES nodes,
        label INTEGER NOT NULL,
        kind INTEGER NOT NULL,
        body BLOB NOT NULL,
        cause TEXT NOT NULL,            -- user, daily, alert or region
        asked REAL NOT NULL,
        frame_id INTEGER REFERENCES frames ON DELETE CASCADE,
        state TEXT NOT NULL DEFAULT 'waiting',  -- then taken; then done, failed or cancelled
        needed INTEGER,                 -- pieces of its result
        problem TEXT,
        alert INTEGER,                  -- the incident that it was asked for
        unnoticed INTEGER NOT NULL);    -- its photograph is yet to be offered to the notices
    CREATE INDEX orders_by_node ON orders (node_id, kind);
    CREATE INDEX orders_by_cause ON orders (node_id, cause, asked);
    CREATE INDEX orders_by_frame ON orders (frame_id) WHERE frame_id NOT NULL;
    CREATE INDEX orders_open ON orders (node_id) WHERE state IN ('waiting', 'taken');
    CREATE INDEX orders_unnoticed ON orders (id) WHERE unnoticed;

    CREATE TABLE pieces (
        order_id INTEGER NOT NULL REFERENCES orders ON DELETE CASCADE,
        number INTEGER NOT NULL,
        shard BLOB NOT NULL,
        PRIMARY KEY (order_id, number));

    CREATE TABLE close_ups (
        order_id INTEGER PRIMARY KEY REFERENCES orders ON DELETE CASCADE,
        later REAL NOT NULL,            -- seconds from its order's frame to the original
        missed REAL,                    -- and from the frame asked for, if that was thinned out
        box TEXT NOT NULL,              -- as JSON
        width INTEGER NOT NULL,
        height INTEGER NOT NULL,
        file BLOB NOT NULL);
    """,
    devices.MIGRATION + shards.MIGRATION,
    """
    -- The drawn regions that a node has been asked to measure.
    CREATE TABLE sent_regions (
        node_id INTEGER NOT NULL REFERENCES nodes,
        key TEXT NOT NULL,
        area TEXT NOT NULL,             -- as JSON, or empty while it is being taken back
        epoch INTEGER NOT NULL,         -- of the node's standing: with another it is sent again
        state TEXT NOT NULL,            -- asked, surveying, measured or refused
        problem TEXT,
        order_id INTEGER,               -- the order that it waits for
        before INTEGER NOT NULL,        -- as in a survey
        PRIMARY KEY (node_id, key)) WITHOUT ROWID;
    """,
)

Cause = Literal["user", "daily", "alert", "region"]
State = Literal["waiting", "taken", "done", "failed", "cancelled"]
OPEN = "state IN ('waiting', 'taken')"

MOST_OPEN = 50
_ENDED_KEPT = 20


def standing_of(db: Connection, node_id: int) -> Standing | None:
    """Without its labels."""
    row = db.execute("SELECT * FROM standings WHERE node_id = ?", (node_id,)).fetchone()
    if row is None:
        return None
    _, epoch, serial, is_off, sleeps, *capacity, settings = row
    state = bool(is_off), bool(sleeps), Capacity(*capacity), json.loads(settings or "null")
    return Standing(epoch, serial, [], *state)


def save_standing(db: Connection, node_id: int, standing: Standing) -> None:
    """The settings that were last told are kept, until the node turns commands off."""
    known = standing_of(db, node_id)
    settings = None if standing.is_off else standing.settings or (known and known.settings)
    values = (*standing[:2], standing.is_off, standing.sleeps, *standing.capacity)
    query = "REPLACE INTO standings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
    db.execute(query, (node_id, *values, json.dumps(settings) if settings else None))


def willing_nodes(db: Connection) -> list[Row]:
    """`id` and `name` of those that take commands."""
    query = "SELECT id, name FROM standings JOIN nodes ON id = node_id WHERE NOT is_off ORDER BY 2"
    return db.execute(query).fetchall()


def nodes_with_room(db: Connection) -> list[Row]:
    """Those of them for which users have not left many orders open."""
    return [row for row in willing_nodes(db) if len(open_orders(db, row["id"])) < MOST_OPEN / 2]


def add_order(
    db: Connection,
    node_id: int,
    task: Task,
    cause: Cause,
    frame_id: int | None = None,
    alert: int | None = None,
) -> int:
    labels = {order["label"] for order in open_orders(db, node_id)}
    if len(labels) >= MOST_OPEN:
        raise SparsefieldError(f"{MOST_OPEN} commands wait for this node already")
    while (label := secrets.randbelow(SHORT)) in labels:
        pass
    order = Order.of(label, task)
    db.execute(
        f"""DELETE FROM orders WHERE id IN (SELECT id FROM orders
        WHERE node_id = ? AND kind = ? AND cause = ? AND NOT {OPEN}
            AND id NOT IN (SELECT order_id FROM close_ups) ORDER BY id DESC LIMIT -1 OFFSET ?)""",
        (node_id, order.kind, cause, _ENDED_KEPT),
    )
    added = db.execute(
        "INSERT INTO orders (node_id, label, kind, body, cause, asked, frame_id, alert, unnoticed)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (node_id, *order, cause, time.time(), frame_id, alert, alert is not None),
    )
    return int(added.lastrowid or 0)


def order_of(row: Row) -> Order:
    return Order(row["label"], row["kind"], row["body"])


def find_order(db: Connection, order_id: int) -> Row | None:
    return db.execute("SELECT * FROM orders WHERE id = ?", (order_id,)).fetchone()


def orders_of(db: Connection, node_id: int, task: type[Task], count: int) -> list[Row]:
    """The newest first."""
    query = "SELECT * FROM orders WHERE node_id = ? AND kind = ? ORDER BY id DESC LIMIT ?"
    return db.execute(query, (node_id, kind_of(task), count)).fetchall()


def open_orders(db: Connection, node_id: int) -> list[Row]:
    """In the order in which they are to go, with how many pieces of each are `held`."""
    return db.execute(
        "SELECT *, (SELECT count(*) FROM pieces WHERE order_id = id) AS held FROM orders"
        f" INDEXED BY orders_open WHERE node_id = ? AND {OPEN}"
        " ORDER BY kind, frame_id NOT NULL AND cause != 'user', id",
        (node_id,),
    ).fetchall()


def nodes_with_open_orders(db: Connection) -> list[str]:
    query = f"SELECT DISTINCT name FROM orders JOIN nodes n ON n.id = node_id WHERE {OPEN}"
    return [name for (name,) in db.execute(query)]


def asked_since(db: Connection, node_id: int, cause: Cause, since: float) -> int:
    query = "SELECT count(*) FROM orders WHERE node_id = ? AND cause = ? AND asked > ?"
    return db.execute(query, (node_id, cause, since)).fetchone()[0]


def has_order_within(db: Connection, node_id: int, cause: Cause, start: float, end: float) -> bool:
    """For a frame that was captured then."""
    query = """SELECT 1 FROM frames f CROSS JOIN orders o ON frame_id = f.id
        WHERE f.node_id = ? AND +cause = ? AND captured BETWEEN ? AND ?"""
    return bool(db.execute(query, (node_id, cause, start, end)).fetchone())


def has_order_for_alert(db: Connection, node_id: int, incident: int) -> bool:
    query = "SELECT 1 FROM orders WHERE node_id = ? AND cause = 'alert' AND alert = ?"
    return bool(db.execute(query, (node_id, incident)).fetchone())


def unnoticed_photographs(db: Connection) -> list[Row]:
    """The order's `id`, its `alert` and its node's `name`."""
    return db.execute(
        "SELECT o.id, alert, name FROM orders o JOIN nodes n ON n.id = node_id"
        " WHERE unnoticed AND state = 'done'"
    ).fetchall()


def mark_noticed(db: Connection, order_id: int) -> None:
    db.execute("UPDATE orders SET unnoticed = 0 WHERE id = ?", (order_id,))


def set_state(db: Connection, order_id: int, state: State, problem: str | None = None) -> None:
    db.execute("UPDATE orders SET state = ?, problem = ? WHERE id = ?", (state, problem, order_id))
    if state != "taken":
        db.execute("DELETE FROM pieces WHERE order_id = ?", (order_id,))
