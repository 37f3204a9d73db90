"""Solving queued frames outside `serve`, or waiting while a running station does."""

import contextlib
import math
import time
from collections.abc import Sequence
from sqlite3 import Connection

from tqdm import tqdm

from basestation.config import Config
from basestation.store import queue
from basestation.support.vitals import Vitals
from basestation.workers.pool import Pool
from basestation.workers.rota import Key

_LOOK_SECONDS = 0.25


def solve_until_done(
    db: Connection, keys: Sequence[Key], config: Config | None, stall_seconds: float = math.inf
) -> int:
    """Returns how many of the frames that are queued now are left, held up by a problem or a stall.

    With `config` it starts workers, and the caller holds the data folder.
    """
    last = queue.last_frame_id(db)

    def left() -> dict[Key, int]:
        return {key: count for key in keys if (count := queue.queued_up_to(db, *key, last))}

    with contextlib.ExitStack() as stack:
        if pool := config and Pool(config, Vitals(), max(1, config.station.workers)):
            stack.callback(pool.close)
        counts, progressed = left(), time.monotonic()
        total = sum(counts.values())
        bar = stack.enter_context(tqdm(None, "solving", total, False, unit="frame", disable=None))
        while any(not queue.problem_of(db, node_id) for node_id, _ in counts):
            if pool:
                pool.rota.add(counts)
            time.sleep(_LOOK_SECONDS)
            before, counts = counts, left()
            if counts != before:
                bar.update(sum(before.values()) - sum(counts.values()))
                progressed = time.monotonic()
            elif time.monotonic() - progressed > stall_seconds:
                break
    return sum(counts.values())
