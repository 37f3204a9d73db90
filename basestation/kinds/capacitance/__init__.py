"""Batches of capacitance readings as a kind of frame."""

from pathlib import Path
from sqlite3 import Connection

from basestation.kinds.base import FrameSolver, Kind, Place
from basestation.kinds.capacitance.schema import MIGRATIONS
from basestation.kinds.capacitance.settings import CapacitanceSettings
from basestation.store.eras import Correction
from basestation.store.queue import requeue_frame
from basestation.support.times import Span
from node.protocol.batch import Batch
from node.protocol.envelope import CAPACITANCE


def _check(data: bytes) -> Place:
    Batch.from_bytes(data)
    return Place()


def _solver() -> FrameSolver:
    from basestation.kinds.capacitance.solver import CapacitanceSolver

    return CapacitanceSolver()


def _dump(db: Connection, node_id: int, folder: Path, span: Span) -> int:
    from basestation.kinds.capacitance.dump import dump

    return dump(db, node_id, folder, span)


def _latest_png(db: Connection, node_id: int) -> bytes | None:
    from basestation.kinds.capacitance.tomograms import latest_png

    return latest_png(db, node_id)


def _forget(db: Connection, frame_id: int) -> None:
    db.execute("DELETE FROM tomograms WHERE frame_id = ?", (frame_id,))
    db.execute("DELETE FROM capacitance_batches WHERE frame_id = ?", (frame_id,))


def _redate(db: Connection, frame_id: int, _: float) -> None:
    """It is solved again, and so are those whose tomograms it displaced at its wrong time."""
    displaced = db.execute(
        "SELECT DISTINCT f.id FROM tomograms t CROSS JOIN frames f ON f.node_id = t.node_id"
        " AND captured >= second AND captured < second + 1 WHERE frame_id = ?",
        (frame_id,),
    ).fetchall()
    _forget(db, frame_id)
    for id_ in {frame_id, *(row[0] for row in displaced)}:
        requeue_frame(db, id_)


def _after_wrong_clock(db: Connection, correction: Correction) -> None:
    from basestation.kinds.capacitance.calibrations import correct_dates

    correct_dates(db, correction)


KIND = Kind(
    name="capacitance",
    code=CAPACITANCE,
    settings=CapacitanceSettings,
    migrations=MIGRATIONS,
    check=_check,
    solver=_solver,
    dump=_dump,
    latest_png=_latest_png,
    redate=_redate,
    forget=_forget,
    after_wrong_clock=_after_wrong_clock,
    previews=True,
)
