"""Having a camera's queued frames solved, by the station or else here."""

import contextlib
import time
from sqlite3 import Connection

from tqdm import tqdm

from basestation.config import Config
from basestation.kinds import KINDS
from basestation.pictures.model import SHIPPED, Model
from basestation.store import queue
from basestation.store.frames import node_id
from basestation.store.schema import QUEUED
from basestation.support.vitals import Vitals
from basestation.workers.pool import Pool
from node.protocol.envelope import PICTURE
from node.support.service import FolderInUseError, hold_folder

STALL_SECONDS = 90


def made_by(db: Connection, id_: int) -> tuple[str, str] | None:
    """The method and the model of the node's latest picture."""
    row = db.execute(
        "SELECT method, model FROM frames CROSS JOIN pictures ON frame_id = id"
        " WHERE node_id = ? ORDER BY captured DESC",
        (id_,),
    ).fetchone()
    return (row["method"], row["model"]) if row else None


def solve_queued(db: Connection, config: Config, node: str) -> str | None:
    """Returns why some frames are left, if any are."""
    id_ = node_id(db, node)
    (last,) = db.execute("SELECT max(id) FROM frames").fetchone()

    def left() -> int:
        query = f"SELECT count(*) FROM frames WHERE node_id = ? AND kind = ? AND state = {QUEUED}"
        return db.execute(f"{query} AND id <= ?", (id_, PICTURE, last)).fetchone()[0]

    if not (count := left()):
        return None
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(hold_folder(config.data, "station"))
        except FolderInUseError:
            pool = None
        else:
            if mismatch := _mismatch(db, config, node):
                return f"{count} frames are left for the station to solve: {mismatch}"
            queue.set_problem(db, id_, None)
            pool = Pool(config, Vitals(), max(1, config.station.workers))
            stack.callback(pool.close)
        bar = stack.enter_context(tqdm(None, "solving", count, False, unit="frame", disable=None))
        progressed = time.monotonic()
        while count:
            if pool:
                pool.rota.add([(id_, PICTURE)])
            time.sleep(0.25)
            if (now_left := left()) != count:
                bar.update(count - now_left)
                count, progressed = now_left, time.monotonic()
                continue
            (problem,) = db.execute("SELECT problem FROM nodes WHERE id = ?", (id_,)).fetchone()
            if problem or time.monotonic() - progressed > STALL_SECONDS:
                return f"{count} frames are still to be solved: {problem or 'no worker takes them'}"
    return None


def _mismatch(db: Connection, config: Config, node: str) -> str | None:
    """Settings left out by mistake must not replace a season's pictures with another model's."""
    settings = config.settings_for(node, KINDS[PICTURE])
    before = made_by(db, node_id(db, node))
    if before is None or before == (settings.method, Model(settings.model or SHIPPED).version):
        return None
    return "it used method {} and model {}. Start it, or give its --config".format(*before)
