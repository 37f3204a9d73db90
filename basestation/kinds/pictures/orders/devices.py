"""The radio nodes that listen, and the downlinks that each has been sent."""

import dataclasses
from sqlite3 import Connection

from node.support.clock import DAY

MIGRATION = """
    CREATE TABLE devices (  -- as `devices.Device`
        node_id INTEGER PRIMARY KEY REFERENCES nodes,
        network TEXT NOT NULL,
        topic TEXT NOT NULL,
        identity TEXT NOT NULL,
        heard REAL NOT NULL,
        lost REAL NOT NULL,
        credit REAL NOT NULL,
        last_frame INTEGER,
        is_queued INTEGER NOT NULL,
        offered INTEGER,
        carried REAL NOT NULL);

    CREATE TABLE downlinks (node_id INTEGER NOT NULL REFERENCES nodes, queued REAL NOT NULL);
    CREATE INDEX downlinks_by_node ON downlinks (node_id, queued);
"""


@dataclasses.dataclass
class Device:
    node_id: int
    network: str
    """Which `[[lorawan]]` table it was last heard through."""
    topic: str = ""
    """Of its uplinks."""
    identity: str = ""
    heard: float = 8
    lost: float = 2
    """Uplinks, with the older ones counting for less. Until it is known, a fifth are lost."""
    credit: float = 1
    """Downlinks that its frames have earned."""
    last_frame: int | None = None
    """The last change frame that earned some."""
    is_queued: bool = False
    """Whether a downlink waits for its next uplink."""
    offered: int | None = None
    """The label of the last order that it was sent."""
    carried: float = 0
    """When that last went on the air."""


def device_of(db: Connection, node_id: int) -> Device | None:
    row = db.execute("SELECT * FROM devices WHERE node_id = ?", (node_id,)).fetchone()
    return Device(*row) if row else None


def save_device(db: Connection, device: Device) -> None:
    row = dataclasses.astuple(device)
    db.execute(f"REPLACE INTO devices VALUES ({', '.join('?' * len(row))})", row)


def downlinks_in_a_day(db: Connection, node_id: int, now: float) -> int:
    """If the clock steps back, those after it count for a day from then."""
    db.execute(
        "UPDATE downlinks SET queued = ?2 WHERE node_id = ?1 AND queued > ?2", (node_id, now)
    )
    db.execute("DELETE FROM downlinks WHERE node_id = ? AND queued <= ?", (node_id, now - DAY))
    return db.execute("SELECT count(*) FROM downlinks WHERE node_id = ?", (node_id,)).fetchone()[0]


def count_downlink(db: Connection, node_id: int, now: float) -> None:
    db.execute("INSERT INTO downlinks VALUES (?, ?)", (node_id, now))
