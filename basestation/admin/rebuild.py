"""Solving stored frames again. Each result stays until the new one replaces it."""

import logging
from pathlib import Path

from basestation.admin.kept_results import keep_results
from basestation.config import Config
from basestation.data_folder import open_store
from basestation.store import queue
from basestation.store.database import transaction
from basestation.store.nodes import nodes_and_kinds
from basestation.store.overview import overview
from basestation.workers.waiting import solve_until_done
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
        keys = [(node_id, kind) for node_id, _, kind in nodes_and_kinds(db, names)]
        solve_until_done(db, keys, config)
        faults = [
            f"{node.name}: {node.queued + node.failed} frames: {node.problem}"
            for node in overview(db)
            if (node.queued or node.failed) and (not names or node.name in names)
        ]
    if faults:
        raise SparsefieldError("\n  ".join(["some frames were not rebuilt:", *faults]))
    return count
