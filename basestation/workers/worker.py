"""A worker process: it solves the turns that it is sent, and stores the results."""

import enum
import logging
import sqlite3
from multiprocessing.connection import Connection as Pipe
from pathlib import Path

from basestation.config import Config
from basestation.kinds import KINDS
from basestation.kinds.base import FrameSolver, Job
from basestation.store import memories, queue
from basestation.store.database import connect, transaction
from basestation.store.frames import frames_by_id
from basestation.store.nodes import node_name
from node.errors import PacketError, SparsefieldError

log = logging.getLogger(__name__)


class Outcome(enum.Enum):
    SOLVED = enum.auto()
    REFUSED = enum.auto()
    """A frame cannot be solved."""
    CRASHED = enum.auto()
    """A frame may be at fault, or the worker."""
    BLOCKED = enum.auto()
    """No frame is at fault: a model, a calibration or room on the disk is lacking."""


def work(pipe: Pipe, store: Path, config: Config) -> None:
    db = connect(store, durable=False)
    solvers: dict[int, FrameSolver] = {}
    try:
        pipe.send(None)
        while True:
            pipe.send(attempt(db, config, solvers, pipe.recv()))
    except (EOFError, ConnectionError):
        return


def attempt(
    db: sqlite3.Connection, config: Config, solvers: dict[int, FrameSolver], turn: queue.Turn
) -> tuple[Outcome, str]:
    try:
        if turn.kind not in solvers:
            solvers[turn.kind] = KINDS[turn.kind].solver()
        _solve(db, config, solvers[turn.kind], turn)
    except PacketError as error:
        return Outcome.REFUSED, str(error)
    except (SparsefieldError, sqlite3.OperationalError, OSError, ImportError) as error:
        return Outcome.BLOCKED, str(error)
    except Exception as error:
        log.exception("a solver failed")
        return Outcome.CRASHED, repr(error)
    return Outcome.SOLVED, ""


def _solve(db: sqlite3.Connection, config: Config, solver: FrameSolver, turn: queue.Turn) -> None:
    frames = frames_by_id(db, list(turn.frames))
    if not frames:
        return
    node = node_name(db, turn.node_id)
    settings = config.settings_for(node, KINDS[turn.kind])
    memory = memories.read(db, turn.memory)
    job = Job(node, turn.node_id, frames, memory, settings, turn.preview)
    solved = solver.solve(db, job)
    with transaction(db):
        if not queue.is_stale(db, turn):
            solved.save(db)
            queue.mark_solved(db, turn, solved.memory)
