"""Solving stored frames again. Each result stays until the new one replaces it."""

import contextlib
import logging
import time
from pathlib import Path
from sqlite3 import Connection

from tqdm import tqdm

from basestation.admin.kept_results import keep_results
from basestation.config import Config
from basestation.data_folder import open_store
from basestation.store import queue
from basestation.store.database import transaction
from basestation.store.frames import nodes_and_kinds
from basestation.store.overview import NodeOverview, overview
from basestation.support.vitals import Vitals
from basestation.workers.pool import Pool
from node.errors import SparsefieldError
from node.support.service import hold_folder

log = logging.getLogger(__name__)


def requeue_nodes(data: Path, names: list[str] | None, keep: bool = False) -> int:
    """With `keep`, their present results are first written to the data folder's `earlier`."""
    count = 0
    with open_store(data) as db:
        if keep and (kept := keep_results(db, data, names)):
            log.info("the results so far are kept in %s; `sparsefield earlier` drops them", kept)
        for node_id, _, code in nodes_and_kinds(db, names):
            with transaction(db):
                count += queue.requeue(db, node_id, code)
                queue.set_problem(db, node_id, None)
    return count


def rebuild_here(config: Config, names: list[str] | None, keep: bool = False) -> int:
    """With workers of its own. Raises `FolderInUseError` if a station is running."""
    with open_store(config.data) as db, hold_folder(config.data, "station"):
        count = requeue_nodes(config.data, names, keep)
        pool = Pool(config, Vitals(), max(1, config.station.workers))
        with contextlib.closing(pool), tqdm(total=count, unit="frame", disable=None) as bar:
            pool.rota.add((id_, code) for id_, _, code in nodes_and_kinds(db, names))
            while any(node.queued and not _is_blocked(db, node) for node in _nodes(db, names)):
                time.sleep(0.5)
                bar.update(count - sum(node.queued for node in _nodes(db, names)) - bar.n)
        faults = [
            f"{node.name}: {node.queued + node.failed} frames: {node.problem}"
            for node in _nodes(db, names)
            if node.queued or node.failed
        ]
    if faults:
        raise SparsefieldError("\n  ".join(["some frames were not rebuilt:", *faults]))
    return count


def _nodes(db: Connection, names: list[str] | None) -> list[NodeOverview]:
    return [node for node in overview(db) if not names or node.name in names]


def _is_blocked(db: Connection, node: NodeOverview) -> bool:
    return bool(db.execute("SELECT problem FROM nodes WHERE id = ?", (node.id,)).fetchone()[0])
