"""A camera's regions: the whole picture, those that its node measures, and those drawn here."""

import dataclasses
import json
import math
from collections.abc import Iterable
from sqlite3 import Connection, Row
from typing import NamedTuple

from basestation.kinds.pictures.crop.schema import RECONSTRUCTION
from basestation.kinds.pictures.crop.shapes import DrawnBox, Shape
from basestation.kinds.pictures.table import latest_shape
from basestation.store.database import transaction
from node import crop
from node.crop import Box
from node.errors import SparsefieldError


@dataclasses.dataclass(frozen=True)
class Region:
    name: str
    measured_on: str
    """`original` or `reconstruction`."""
    ids: tuple[int, ...]
    """More than one if the node's list of regions has changed."""
    box: Box | None
    """Only a drawn region has one."""
    pending: bool
    """Whether earlier pictures are still being measured."""


class Backlog(NamedTuple):
    """A drawn region's pictures that are still to be measured."""

    node_id: int
    before: tuple[float, int]
    """A capture time and a frame's id."""


def list_regions(db: Connection, node_id: int) -> list[Region]:
    """The whole picture comes first. A region whose name has not arrived has a stand-in."""
    rows = db.execute(
        """SELECT coalesce(r.name, rosters.name,
                iif(r.roster IS NULL, ?, printf('unnamed %04x-%d', r.roster, r.place + 1))),
            measured_on, json_group_array(id), box, backlog_before IS NOT NULL
        FROM regions r LEFT JOIN rosters USING (node_id, roster, place)
        WHERE node_id = ? GROUP BY 1, 2
        ORDER BY r.roster IS NOT NULL OR box IS NOT NULL, measured_on, min(r.place), min(id)""",
        (crop.FRAME, node_id),
    )
    return [
        Region(name, on, tuple(json.loads(ids)), box and tuple(json.loads(box)), bool(pending))
        for name, on, ids, box, pending in rows
    ]


def drawn_boxes(db: Connection, node_id: int) -> dict[int, DrawnBox]:
    return _boxes(
        db.execute("SELECT * FROM regions WHERE node_id = ? AND box NOT NULL", (node_id,))
    )


def whole_ids(db: Connection, node_id: int) -> list[int]:
    query = "SELECT id FROM regions WHERE node_id = ? AND roster IS NULL AND box IS NULL"
    return [region_id for (region_id,) in db.execute(query, (node_id,))]


def region_id(
    db: Connection,
    node_id: int,
    measured_on: str,
    roster: int | None = None,
    place: int | None = None,
) -> int:
    """Of a region that is not drawn. It is added if it is new."""
    key = (node_id, measured_on, roster, place)
    found = db.execute(
        "SELECT id FROM regions WHERE node_id = ? AND measured_on = ?"
        " AND roster IS ? AND place IS ? AND box IS NULL",
        key,
    ).fetchall()
    new = "INSERT INTO regions (node_id, measured_on, roster, place) VALUES (?, ?, ?, ?)"
    return found[0][0] if found else int(db.execute(new, key).lastrowid or 0)


def draw_region(db: Connection, node_id: int, name: str, box: Box) -> None:
    crop.check_region_name(name)
    crop.check_box("box", box)
    with transaction(db):
        known, shape = list_regions(db, node_id), latest_shape(db, node_id)
        if not (known and shape):
            raise SparsefieldError("regions are drawn on a camera, and this node has no picture")
        if any(region.name == name for region in known):
            raise SparsefieldError(f"this camera already has a region named {name!r}")
        if len(drawn_boxes(db, node_id)) >= crop.MAX_REGIONS:
            raise SparsefieldError(f"a camera has at most {crop.MAX_REGIONS} drawn regions")
        db.execute(
            "INSERT INTO regions (node_id, measured_on, name, box, backlog_before, backlog_frame,"
            " aspect, all_shown) VALUES (?, ?, ?, ?, ?, 0, ?, ?)",
            (node_id, RECONSTRUCTION, name, json.dumps(box), math.inf, *shape),
        )


def erase_region(db: Connection, node_id: int, name: str) -> bool:
    """Only a drawn one, whose readings can be made again."""
    query = "DELETE FROM regions WHERE node_id = ? AND name = ?"
    return db.execute(query, (node_id, name)).rowcount > 0


def newest_backlog(db: Connection) -> Backlog | None:
    row = db.execute(
        "SELECT node_id, backlog_before, backlog_frame FROM regions"
        " WHERE backlog_before NOT NULL ORDER BY backlog_before DESC"
    ).fetchone()
    return row and Backlog(row["node_id"], (row["backlog_before"], row["backlog_frame"]))


def boxes_in_backlog(
    db: Connection, backlog: Backlog, back_to: tuple[float, int] | None
) -> dict[int, DrawnBox]:
    """Of the camera's regions whose own backlog starts in that stretch."""
    rows = db.execute(
        "SELECT * FROM regions"
        " WHERE node_id = ? AND (backlog_before, backlog_frame) BETWEEN (?, ?) AND (?, ?)",
        (backlog.node_id, *(back_to or (0, 0)), *backlog.before),
    )
    return _boxes(rows)


def set_backlog(db: Connection, ids: Iterable[int], before: tuple[float, int] | None) -> None:
    query = "UPDATE regions SET backlog_before = ?, backlog_frame = ? WHERE id = ?"
    db.executemany(query, [(*(before or (None, None)), id_) for id_ in ids])


def _boxes(rows: Iterable[Row]) -> dict[int, DrawnBox]:
    return {
        row["id"]: DrawnBox(
            tuple(json.loads(row["box"])), row["aspect"] and Shape(row["aspect"], row["all_shown"])
        )
        for row in rows
    }
