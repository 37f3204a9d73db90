"""Storing each picture's readings, and measuring old pictures for a region that is new."""

import json
from collections.abc import Mapping
from sqlite3 import Connection, Row

import numpy as np

from basestation.kinds.pictures.crop import regions
from basestation.kinds.pictures.crop.estimate import Estimator, is_colourless
from basestation.kinds.pictures.crop.schema import ORIGINAL, RECONSTRUCTION, Flag
from basestation.kinds.pictures.crop.views import BLOCKED_DETAIL, LEAST_DETAIL
from basestation.kinds.pictures.table import from_png
from basestation.store.database import transaction
from node.crop import WHOLE, Box, Reading
from node.packets.trailer import CropReport
from node.support.clock import DAY

_LASTED_SECONDS, _USUAL_FRAMES, _LEAST_FRAMES = 3 * DAY, 24, 6
_BLACK = 8  # well under a dark picture, since compost is dark by day
_BACKLOG_STEP_BYTES = 2_000_000

_SAVE = (
    "REPLACE INTO readings SELECT regions.id, captured, frames.id, ?3, ?4, ?5, ?6"
    " FROM regions, frames WHERE regions.id = ?1 AND frames.id = ?2"
)


def record_readings(
    db: Connection, node_id: int, frame_id: int, picture: np.ndarray, report: CropReport | None
) -> None:
    """The caller holds the transaction, so a region drawn meanwhile misses no picture."""
    whole = report.frame if report else Estimator(picture, None).of(WHOLE)
    whole_id = regions.region_id(db, node_id, ORIGINAL if report else RECONSTRUCTION)
    flags = flags_of(picture, whole) or Flag.BLOCKED * _is_blocked(db, whole_id, frame_id)
    readings = {whole_id: whole}
    if report:
        for place, reading in report.regions.items():
            readings[regions.region_id(db, node_id, ORIGINAL, report.roster, place)] = reading
    known = whole if report and report.all_shown else None
    readings |= _measure(picture, known, regions.drawn_boxes(db, node_id))
    db.execute("DELETE FROM readings WHERE frame_id = ?", (frame_id,))
    db.executemany(_SAVE, _rows(frame_id, readings, flags))


def flags_of(picture: np.ndarray, whole: Reading) -> int:
    flags = Flag.DARK * whole.dark | Flag.BURNT * whole.burnt
    return flags or Flag.COLOURLESS * is_colourless(picture, whole.cover)


def measure_backlog(db: Connection) -> bool:
    """Measure some old pictures for new regions, newest first. False if there is none."""
    region = db.execute(
        "SELECT * FROM regions WHERE backlog_before NOT NULL ORDER BY backlog_before DESC"
    ).fetchone()
    if region is None:
        return False
    pictures = _next_pictures(db, region)
    reached = (pictures[-1]["captured"], pictures[-1]["id"]) if pictures else (None, None)
    # Once it has caught up with the camera's other new regions, they share each picture.
    sharing = db.execute(
        "SELECT id, box FROM regions WHERE node_id = ?"
        " AND (backlog_before, backlog_frame) BETWEEN (ifnull(?, 0), ifnull(?, 0)) AND (?, ?)",
        (region["node_id"], *reached, region["backlog_before"], region["backlog_frame"]),
    )
    boxes = {id_: tuple(json.loads(box)) for id_, box in sharing}
    measured = []
    for row in pictures:
        whole = Reading(row["cover"], row["gcc"], row["brightness"], burnt=False)
        readings = _measure(from_png(row["png"]), whole if row["all_shown"] else None, boxes)
        measured += _rows(row["id"], readings, row["flags"])
    with transaction(db):
        # A reading that is there already is of a newer picture than the one read here.
        db.executemany(_SAVE.replace("REPLACE", "INSERT OR IGNORE"), measured)
        query = "UPDATE regions SET backlog_before = ?, backlog_frame = ? WHERE id = ?"
        db.executemany(query, [(*reached, id_) for id_ in boxes])
    return True


def _is_blocked(db: Connection, whole_id: int, frame_id: int) -> bool:
    """Whether its picture has lost most of the detail of those before it."""
    query = "SELECT captured, detail FROM frames JOIN pictures ON frame_id = id WHERE id = ?"
    captured, detail = db.execute(query, (frame_id,)).fetchone()

    def details(before: float, allowed: int, count: int) -> dict[int, float]:
        rows = db.execute(
            "SELECT frame_id, detail FROM readings CROSS JOIN pictures USING (frame_id)"
            " WHERE region_id = ? AND captured < ? AND NOT flags & ~?"
            " ORDER BY captured DESC LIMIT ?",
            (whole_id, before, allowed, count),
        )
        return dict(rows)

    usable = list(details(captured, 0, _USUAL_FRAMES).values())
    if len(usable) < _LEAST_FRAMES or detail >= BLOCKED_DETAIL * np.median(usable):
        return False
    # A smoother view that has lasted is a new view, unless there is nothing at all to see in it.
    lately: dict[int, float] = {}
    for before in np.linspace(captured - _LASTED_SECONDS, captured, _LEAST_FRAMES).tolist():
        lately |= details(before, int(Flag.BLOCKED), 1)
    has_lasted = len(lately) > 2 and detail >= BLOCKED_DETAIL * max(lately.values())
    return detail < LEAST_DETAIL or not has_lasted


def _next_pictures(db: Connection, region: Row) -> list[Row]:
    rows = db.execute(
        """SELECT f.id, f.captured, all_shown, png, cover, gcc, brightness, flags FROM frames f
        CROSS JOIN pictures p ON p.frame_id = f.id CROSS JOIN readings r ON r.frame_id = f.id
        WHERE node_id = ? AND (f.captured, f.id) < (?, ?)
            AND +region_id IN (SELECT value FROM json_each(?))
        ORDER BY f.captured DESC, f.id DESC""",
        (
            *(region[name] for name in ("node_id", "backlog_before", "backlog_frame")),
            json.dumps(regions.whole_ids(db, region["node_id"])),
        ),
    )
    taken: list[Row] = []
    size = 0
    while size < _BACKLOG_STEP_BYTES and len(taken) < 250 and (row := rows.fetchone()):
        taken.append(row)
        size += len(row["png"])
    rows.close()
    return taken


def _measure(
    picture: np.ndarray, whole: Reading | None, boxes: Mapping[int, Box]
) -> dict[int, Reading]:
    if not boxes:
        return {}
    estimator = Estimator(picture, whole)
    return {region_id: estimator.of(box) for region_id, box in boxes.items()}


def _rows(frame_id: int, readings: Mapping[int, Reading], flags: int) -> list[tuple[float, ...]]:
    """A region has its picture's flags, and can be burnt out or black by itself."""
    return [
        (region_id, frame_id, each.cover, each.gcc, each.brightness, int(flags | _own_flags(each)))
        for region_id, each in readings.items()
    ]


def _own_flags(reading: Reading) -> int:
    return Flag.BURNT * reading.burnt | Flag.DARK * (reading.brightness < _BLACK)
