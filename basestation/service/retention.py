"""The station's share of time for retention, and its account of what is deleted."""

import collections
import logging
import time
from sqlite3 import Connection

from basestation.config import Retention
from basestation.kinds import KINDS
from basestation.store.database import transaction
from basestation.store.nodes import node_name
from basestation.store.retention import trim
from basestation.support.times import utc
from node.support.clock import DAY

log = logging.getLogger(__name__)

_TRIM_SECONDS = 0.5


def apply_retention(db: Connection, keep: Retention) -> int:
    """Returns how many frames it has deleted, without repeats. It may leave some for next time."""
    deadline, times = time.monotonic() + _TRIM_SECONDS, collections.defaultdict(list)
    limits = keep.days and keep.days * DAY, keep.megabytes and keep.megabytes * 1e6
    try:
        while time.monotonic() < deadline and (deleted := trim(db, *limits)):
            with transaction(db):
                for kind in KINDS.values():
                    kind.after_deletion(db)
            for frame in deleted:
                if not frame["repeats"]:
                    times[frame["node_id"]].append(frame["captured"])
    finally:
        for node_id, captured in times.items():
            log.info(
                "retention deleted %d frames of %s, captured from %s to %s",
                *(len(captured), node_name(db, node_id), utc(min(captured)), utc(max(captured))),
            )
    return sum(map(len, times.values()))
