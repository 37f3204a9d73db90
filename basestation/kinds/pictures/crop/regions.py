"""A camera's regions: the whole picture, those that its node measures, and those drawn here."""

import dataclasses
import json
import math
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from basestation.kinds.pictures.crop.shapes import Place, Shape
from node import crop
from node.crop.areas import read_area

IMPORTED = 1 << 16
"""The roster of the regions that `import` has measured. No node's is so high."""

Places = list[tuple[float, Place]]
"""A drawn region's places in order, each with the time that it ends."""


@dataclasses.dataclass(frozen=True)
class Region:
    name: str
    key: str
    """The name that it was made with. Regions with one key are one piece of ground."""
    measured_on: str
    """`original` or `reconstruction`."""
    ids: tuple[int, ...]
    """More than one if the node's list of regions has changed."""
    is_drawn: bool
    pending: bool
    """Whether earlier pictures are still being measured."""

    @property
    def in_words(self) -> str:
        """To follow the name of a reading."""
        return "" if self.key == crop.FRAME else f" in {self.name}"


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
        ORDER BY r.roster IS NOT NULL OR box IS NOT NULL, measured_on, min(r.roster) = ?,
            min(r.place), min(id)""",
        (crop.FRAME, node_id, IMPORTED),
    )
    names = dict(db.execute("SELECT key, name FROM region_names WHERE node_id = ?", (node_id,)))
    return [
        Region(names.get(key, key), key, on, tuple(json.loads(ids)), bool(box), bool(pending))
        for key, on, ids, box, pending in rows
    ]


def drawn_places(db: Connection, node_id: int) -> dict[int, Places]:
    rows = db.execute(
        """SELECT id, until, e.box, e.aspect, e.all_shown FROM regions
        JOIN earlier_places e ON region_id = id WHERE node_id = ?1
        UNION ALL SELECT id, 9e999, box, aspect, all_shown FROM regions
        WHERE node_id = ?1 AND box NOT NULL ORDER BY 1, 2""",
        (node_id,),
    )
    places: dict[int, Places] = {}
    for id_, until, area, aspect, all_shown in rows:
        place = Place(read_area(json.loads(area)), aspect and Shape(aspect, all_shown))
        places.setdefault(id_, []).append((until, place))
    return places


def place_at(places: Places, time: float) -> Place:
    return next((place for until, place in places if time < until), places[-1][1])


def drawn_boxes(db: Connection, node_id: int, time: float = math.inf) -> dict[int, Place]:
    """Where each drawn region lay at that time."""
    return {id_: place_at(places, time) for id_, places in drawn_places(db, node_id).items()}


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


def drop_if_empty(db: Connection, region_id: int) -> None:
    is_empty = "NOT EXISTS (SELECT 1 FROM readings WHERE region_id = ?1)"
    db.execute(f"DELETE FROM regions WHERE id = ?1 AND {is_empty}", (region_id,))


def forgotten_in(db: Connection, frame_id: int) -> set[int]:
    """The node's regions whose readings in this picture are of ground that the user gave up."""
    rows = db.execute(
        """SELECT r.id FROM frames f CROSS JOIN forgotten g USING (node_id)
        CROSS JOIN pictures ON frame_id = f.id
        CROSS JOIN rosters s ON s.node_id = f.node_id AND s.name = key
        CROSS JOIN regions r ON (r.node_id, r.roster, r.place) = (s.node_id, s.roster, s.place)
        WHERE f.id = ? AND captured >= since AND ifnull(sending, f.id) <= last_frame""",
        (frame_id,),
    )
    return {id_ for (id_,) in rows}


def newest_backlog(db: Connection) -> Backlog | None:
    row = db.execute(
        "SELECT node_id, backlog_before, backlog_frame FROM regions"
        " WHERE backlog_before NOT NULL ORDER BY backlog_before DESC"
    ).fetchone()
    return row and Backlog(row["node_id"], (row["backlog_before"], row["backlog_frame"]))


def places_in_backlog(
    db: Connection, backlog: Backlog, back_to: tuple[float, int] | None
) -> dict[int, Places]:
    """Of the camera's regions whose own backlog starts in that stretch."""
    rows = db.execute(
        "SELECT id FROM regions"
        " WHERE node_id = ? AND (backlog_before, backlog_frame) BETWEEN (?, ?) AND (?, ?)",
        (backlog.node_id, *(back_to or (0, 0)), *backlog.before),
    )
    ids = {id_ for (id_,) in rows}
    return {id_: each for id_, each in drawn_places(db, backlog.node_id).items() if id_ in ids}


def set_backlog(db: Connection, ids: Iterable[int], before: tuple[float, int] | None) -> None:
    query = "UPDATE regions SET backlog_before = ?, backlog_frame = ? WHERE id = ?"
    db.executemany(query, [(*(before or (None, None)), id_) for id_ in ids])
