"""Having a camera's queued frames solved, by the station or else here."""

from sqlite3 import Connection

from basestation.config import Config
from basestation.kinds import KINDS
from basestation.kinds.pictures.table import made_by
from basestation.pictures.model import SHIPPED, SHIPPED_BEFORE, Model
from basestation.store import queue
from basestation.store.nodes import node_id
from basestation.workers.waiting import solve_until_done
from node.protocol.envelope import PICTURE
from node.support.service import FolderInUseError, hold_folder

STALL_SECONDS = 90


def solve_queued(db: Connection, config: Config, node: str) -> str | None:
    """Returns why some frames are left, if any are."""
    id_ = node_id(db, node)
    if not (count := queue.queued_up_to(db, id_, PICTURE, queue.last_frame_id(db))):
        return None
    try:
        with hold_folder(config.data, "station"):
            if mismatch := _mismatch(db, config, node):
                return f"{count} frames are left for the station to solve: {mismatch}"
            queue.set_problem(db, id_, None)
            left = solve_until_done(db, [(id_, PICTURE)], config, STALL_SECONDS)
    except FolderInUseError:
        left = solve_until_done(db, [(id_, PICTURE)], None, STALL_SECONDS)
    problem = queue.problem_of(db, id_) or "no worker takes them"
    return f"{left} frames are still to be solved: {problem}" if left else None


def _mismatch(db: Connection, config: Config, node: str) -> str | None:
    """Settings left out by mistake must not replace a season's pictures with another model's."""
    settings = config.settings_for(node, KINDS[PICTURE])
    before = made_by(db, node_id(db, node))
    versions = [Model(settings.model or SHIPPED).version]
    if settings.model is None:
        versions += SHIPPED_BEFORE
    if before is None or before in [(settings.method, version) for version in versions]:
        return None
    return "it used method {} and model {}. Start it, or give its --config".format(*before)
