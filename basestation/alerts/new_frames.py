"""The stored frames that a camera has yet to be judged on."""

import functools
from collections.abc import Iterator
from sqlite3 import Connection

import numpy as np

from basestation.alerts.camera import CameraJudge
from basestation.kinds.pictures.crop.readings import read_curve
from basestation.kinds.pictures.crop.regions import whole_ids
from basestation.kinds.pictures.crop.views import View
from basestation.kinds.pictures.table import from_png, png_of
from basestation.store.frames import time_going_back, times_after
from node.support.clock import DAY

_HISTORY_SECONDS = 14 * DAY
_HISTORY_FRAMES = 20_000
_AT_ONCE = 40


def judges(
    db: Connection, node_id: int, since: float, until: float
) -> Iterator[tuple[float, CameraJudge]]:
    """For some of the next frames after `since`: its time, and a judge that knows no later one."""

    @functools.cache
    def view(frame_id: int) -> View:
        png = png_of(db, node_id, int(frame_id))
        # Retention may just have taken it. A blank is never used as a measure.
        return View.of(from_png(png) if png else np.zeros((1, 1, 3), np.uint8))

    until = min([until, *times_after(db, node_id, since, _AT_ONCE + 1)[_AT_ONCE:]])
    earliest = max(since - _HISTORY_SECONDS, time_going_back(db, node_id, until, _HISTORY_FRAMES))
    curve = read_curve(db, whole_ids(db, node_id), earliest, until)
    new = np.unique(curve["captured"][curve["captured"] > since])
    for captured in new.tolist():
        yield captured, CameraJudge(curve[curve["captured"] <= captured], view)
