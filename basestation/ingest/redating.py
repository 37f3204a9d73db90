"""Putting times right when the station's clock, or a frame's time, turns out to be wrong."""

import logging
from sqlite3 import Connection

from basestation.ingest.timing import corrected_time
from basestation.kinds import KINDS
from basestation.store import eras, frames, traffic, writing
from basestation.store.database import transaction
from node.support.clock import Moment

log = logging.getLogger(__name__)

_NOTED_SECONDS = 60


def keep_time(db: Connection) -> None:
    """To be called every second or so. It writes once a minute, unless the clock steps."""
    now, era = Moment.ago(0), eras.present(db)
    if era.holds(now) and now.clock < era.end + _NOTED_SECONDS and not eras.corrections(db):
        return
    with transaction(db):
        eras.tick(db)
        for correction in eras.corrections(db):
            _correct(db, correction)


def redate(db: Connection, frame_id: int, captured: float, timing: str) -> None:
    """With the other sendings of its picture, and its results. The caller holds the transaction."""
    for id_, kind in writing.date_frame(db, frame_id, captured, timing):
        KINDS[kind].redate(db, id_, captured)


def _correct(db: Connection, correction: eras.Correction) -> None:
    count = 0
    for frame in frames.dated_in(db, correction.era.id):
        before = frame["captured"], frame["timing"]
        after = corrected_time(*before, frame["clock"], frame["received"], correction)
        if after != before:
            redate(db, frame["id"], *after)
            count += 1
    for kind in KINDS.values():
        kind.after_wrong_clock(db, correction)
    eras.shift(db, correction.era.id, correction.seconds)
    traffic.shift(db, correction.era.id, correction.seconds)
    log.warning(
        "the station's clock was %.0f s %s for a time: %d frames are dated anew",
        *(abs(correction.seconds), "slow" if correction.seconds > 0 else "fast", count),
    )
