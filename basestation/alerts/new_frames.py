"""The stored frames that a camera has yet to be judged on."""

import functools
from collections.abc import Iterator
from sqlite3 import Connection

import numpy as np

from basestation.alerts.camera import CameraJudge
from basestation.kinds.pictures.crop.readings import read_curve
from basestation.kinds.pictures.crop.regions import whole_ids
from basestation.kinds.pictures.crop.views import View
from basestation.kinds.pictures.table import file_of
from basestation.store import judging
from basestation.store.database import transaction
from basestation.store.frames import horizon, time_going_back
from basestation.support.picture_files import pixels_of
from node.support.clock import DAY

_HISTORY_SECONDS = 14 * DAY
_HISTORY_FRAMES = 20_000
_AT_ONCE = 40


def judges(db: Connection, node_id: int) -> Iterator[tuple[float, CameraJudge]]:
    """For some of the next frames: its time, and a judge that knows no later one.

    They count as judged once all are taken. A frame that is older than one already judged has no
    say in the camera's present state.
    """

    @functools.cache
    def view(frame_id: int) -> View:
        file = file_of(db, node_id, int(frame_id))
        # Retention may just have taken it. A blank is never used as a measure.
        return View.of(pixels_of(file) if file else np.zeros((1, 1, 3), np.uint8))

    until = horizon(db, node_id)
    if not (frames := judging.next_frames(db, node_id, until, _AT_ONCE)):
        return
    judged_to = judging.judged_to(db, node_id, until)
    if times := sorted({captured for captured in frames.values() if captured >= judged_to}):
        earliest = time_going_back(db, node_id, times[-1], _HISTORY_FRAMES)
        earliest = max(earliest, min(times[0], judged_to) - _HISTORY_SECONDS)
        curve = read_curve(db, whole_ids(db, node_id), earliest, times[-1])
        for captured in times:
            yield captured, CameraJudge(curve[curve["captured"] <= captured], view)
    with transaction(db):
        judging.mark_judged(db, frames)
