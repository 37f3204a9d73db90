"""The stored frames that a camera has yet to be judged on."""

import functools
from collections.abc import Iterator
from sqlite3 import Connection

import numpy as np

from basestation.alerts.camera import CameraJudge
from basestation.kinds.pictures.crop.curves import read_curve
from basestation.kinds.pictures.crop.regions import whole_ids
from basestation.kinds.pictures.crop.views import View
from basestation.kinds.pictures.table import from_png, png_of
from node.protocol.envelope import PICTURE
from node.support.clock import DAY

_HISTORY_SECONDS = 14 * DAY
_HISTORY_FRAMES = 20_000
_AT_ONCE = 40


def solved_in_order(db: Connection) -> dict[int, float]:
    """For each camera, up to what capture time. A preview of a newer frame does not count."""
    rows = db.execute(
        "SELECT m.node_id, captured FROM memories m CROSS JOIN frames USING (stream_id, sequence)"
        " WHERE m.kind = ?",
        (PICTURE,),
    )
    return dict(rows)


def newest_pictures(db: Connection) -> dict[int, float]:
    """For each camera, the capture time of the last that was ever solved in its turn."""
    rows = db.execute(
        """SELECT node_id, ifnull((
            SELECT captured FROM frames f CROSS JOIN pictures ON frame_id = id
            WHERE f.node_id = m.node_id AND NOT preview ORDER BY captured DESC), 0)
        FROM memories m WHERE kind = ?""",
        (PICTURE,),
    )
    return dict(rows)


def judges(
    db: Connection, node_id: int, since: float, until: float
) -> Iterator[tuple[float, CameraJudge]]:
    """For some of the next frames after `since`: its time, and a judge that knows no later one."""

    @functools.cache
    def view(frame_id: int) -> View:
        png = png_of(db, node_id, int(frame_id))
        # Retention may just have taken it. A blank is never used as a measure.
        return View.of(from_png(png) if png else np.zeros((1, 1, 3), np.uint8))

    step = db.execute(
        "SELECT captured FROM frames WHERE node_id = ? AND captured > ?"
        " ORDER BY captured LIMIT 1 OFFSET ?",
        (node_id, since, _AT_ONCE),
    ).fetchone()
    until = min(until, step[0]) if step else until
    start = db.execute(
        "SELECT captured FROM frames WHERE node_id = ? AND captured <= ?"
        " ORDER BY captured DESC LIMIT 1 OFFSET ?",
        (node_id, until, _HISTORY_FRAMES),
    ).fetchone()
    earliest = max(since - _HISTORY_SECONDS, start[0] if start else 0)
    curve = read_curve(db, whole_ids(db, node_id), earliest, until)
    new = np.unique(curve["captured"][curve["captured"] > since])
    for captured in new.tolist():
        yield captured, CameraJudge(curve[curve["captured"] <= captured], view)
