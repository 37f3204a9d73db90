"""A store with a long season in it, written directly, since decoding one would take days."""

import time
from pathlib import Path

from basestation.data_folder import open_store
from basestation.kinds.pictures.crop.packs import pack_some
from basestation.pictures import Decoder
from basestation.store.database import transaction
from node.encoder import Encoder
from node.pictures import load_picture
from node.settings import Sensing

_A_DAY = 144

_FILL = (
    "INSERT INTO nodes (id, name, last_seen, frames) SELECT n, 'bed-' || n, :now, :frames FROM ids",
    "INSERT INTO streams (id, node_id, number, epoch) SELECT n, n, 1, n FROM ids",
    "INSERT INTO node_kinds (node_id, kind) SELECT n, 1 FROM ids",
    "INSERT INTO regions (id, node_id, measured_on) SELECT n, n, 'original' FROM ids",
    "INSERT INTO traffic SELECT n, :now - 900 * k, 0, 333, 1, 1, NULL FROM ids, steps"
    " WHERE k < 288",
    # In the order in which they would have come, so that a node's rows lie far apart.
    """INSERT INTO frames (node_id, stream_id, sequence, kind, captured, timing, clock, received,
            bytes, packets, expected, state, due)
        SELECT n, n, k, 1, :now - 600 * (:frames - k), 'clock', 0, :now, 222, 1, 1, 1, 0
        FROM steps CROSS JOIN ids""",
    """INSERT INTO pictures SELECT id, 'auto', 'benchmark', 9.5, 1, 0, 1, 0.1,
        iif(node_id = 1 OR sequence > :frames - 10, :png, x''), NULL FROM frames""",
    """INSERT INTO readings SELECT node_id, captured, id, 90.0 * sequence / :frames + id % 7,
        0.33 + id % 89 / 1e3, 99.5, sequence % 144 < 48, 0.3 + id % 53 / 1e3, 0.45, 0
        FROM frames INDEXED BY frames_by_time""",
)
_COUNTING = """WITH RECURSIVE ids(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM ids WHERE n < :nodes),
    steps(k) AS (SELECT 0 UNION ALL SELECT k + 1 FROM steps WHERE k + 1 < :frames) """


def write_season(data: Path, nodes: int, days: int, photo: Path) -> None:
    """To spare the disk, only bed-1 has its older pictures."""
    png = Decoder().decode(Encoder(Sensing(bytes=222)).encode(load_picture(photo))).png()
    values = {"nodes": nodes, "frames": days * _A_DAY, "now": time.time(), "png": png}
    data.mkdir(parents=True)
    with open_store(data, create=True) as db:
        for pragma in ("journal_mode = OFF", "foreign_keys = OFF", "cache_size = -500000"):
            db.execute(f"PRAGMA {pragma}")
        with transaction(db):
            for statement in _FILL:
                db.execute(_COUNTING + statement, values)
        while pack_some(db):  # as a station does with each day, once it is over
            pass
