"""Each camera's layouts: its crop, regions and rule, from one frame on."""

import functools
import itertools
import json
import math
from sqlite3 import Connection

from node.crop.layout import DatedLayout, Layout
from node.crop.leaves import Taught


def save_layout(db: Connection, node_id: int, dated: DatedLayout) -> None:
    row = (node_id, dated.epoch, dated.sequence, json.dumps(dated.layout.sketch().to_table()))
    db.execute("REPLACE INTO layouts VALUES (?, ?, ?, ?)", row)


def learn_layout(db: Connection, frame_id: int, layout: Layout) -> None:
    """This frame was measured by it."""
    if layout_of(db, frame_id) != layout.sketch():
        node_id, epoch, sequence = db.execute(
            "SELECT f.node_id, epoch, sequence FROM frames f JOIN streams s ON s.id = stream_id"
            " WHERE f.id = ?",
            (frame_id,),
        ).fetchone()
        save_layout(db, node_id, DatedLayout(epoch, sequence, layout))


def layout_of(db: Connection, frame_id: int) -> Layout | None:
    row = db.execute(
        "SELECT layout FROM frames f JOIN streams s ON s.id = stream_id JOIN layouts l"
        " ON (l.node_id, l.epoch) = (f.node_id, s.epoch) AND l.sequence <= f.sequence"
        " WHERE f.id = ? ORDER BY l.sequence DESC",
        (frame_id,),
    ).fetchone()
    return row and _parsed(row[0])


def leaf_of(db: Connection, frame_id: int) -> Taught | None:
    """The rule that its camera had been taught by then."""
    return layout.leaf if (layout := layout_of(db, frame_id)) else None


def layouts_in_time(db: Connection, node_id: int) -> list[tuple[float, Layout]]:
    """Each with the capture time of its first frame, in that order."""
    rows = db.execute(
        """SELECT * FROM (SELECT (SELECT captured FROM streams s CROSS JOIN frames f
                ON stream_id = s.id WHERE (s.node_id, s.epoch) = (l.node_id, l.epoch)
                AND f.sequence >= l.sequence ORDER BY s.id, f.sequence) AS since, layout, sequence
            FROM layouts l WHERE node_id = ?) WHERE since NOT NULL ORDER BY since, sequence""",
        (node_id,),
    )
    return [(since, _parsed(text)) for since, text, _ in rows]


def cropped_since(db: Connection, node_id: int, time: float) -> float:
    """When the crop that the camera had at that time began."""
    pairs = itertools.pairwise(layouts_in_time(db, node_id))
    changes = [since for (_, old), (since, new) in pairs if old.crop != new.crop and since <= time]
    return max(changes, default=-math.inf)


@functools.lru_cache(maxsize=1024)
def _parsed(text: str) -> Layout:
    return Layout.from_table(json.loads(text))
