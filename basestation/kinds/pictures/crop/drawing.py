"""Drawing, moving, renaming and erasing a camera's regions."""

import itertools
import json
import math
from collections.abc import Mapping
from sqlite3 import Connection

from basestation.kinds.pictures.crop.regions import IMPORTED, Region, drop_if_empty, list_regions
from basestation.kinds.pictures.crop.schema import RECONSTRUCTION
from basestation.kinds.pictures.table import latest_shape
from basestation.store.database import transaction
from node import crop
from node.crop import Area, Box
from node.crop.areas import check_area, write_area
from node.errors import SparsefieldError


def draw_regions(db: Connection, node_id: int, areas: Mapping[str, Area]) -> None:
    """All of them, by name, or none."""
    with transaction(db):
        known, shape = list_regions(db, node_id), latest_shape(db, node_id)
        if not (known and shape):
            raise SparsefieldError("regions are drawn on a camera, and this node has no picture")
        if sum(region.is_drawn for region in known) + len(areas) > crop.MAX_REGIONS:
            raise SparsefieldError(f"a camera has at most {crop.MAX_REGIONS} drawn regions")
        for name, area in areas.items():
            _check_name(name, known)
            check_area(f"region {name}", area)
            db.execute(
                "INSERT INTO regions (node_id, measured_on, name, box, backlog_before,"
                " backlog_frame, aspect, all_shown) VALUES (?, ?, ?, ?, ?, 0, ?, ?)",
                (node_id, RECONSTRUCTION, name, json.dumps(write_area(area)), math.inf, *shape),
            )


def grid_of(name: str, box: Box, rows: int, columns: int) -> dict[str, Area]:
    """Numbered as a page is read."""
    crop.check_box("box", box)
    left, top, width, height = *box[:2], box[2] / columns, box[3] / rows
    cells = itertools.product(range(rows), range(columns))
    return {
        f"{name}-{number}": (left + column * width, top + row * height, width, height)
        for number, (row, column) in enumerate(cells, 1)
    }


def move_region(db: Connection, node_id: int, region: Region, area: Area, since: float) -> None:
    """A drawn one. Its pictures from `since` on are measured again, and the others stay."""
    check_area(f"region {region.name}", area)
    values = {"id": region.ids[0], "since": since, "area": json.dumps(write_area(area))}
    with transaction(db):
        if (shape := latest_shape(db, node_id)) is None:
            raise SparsefieldError("this camera has no picture to move it on")
        for change in (
            # The place that it had at that moment ends there, and any later ones go.
            "INSERT OR IGNORE INTO earlier_places SELECT :id, :since, box, aspect, all_shown FROM"
            " (SELECT until, box, aspect, all_shown FROM earlier_places WHERE region_id = :id"
            " UNION ALL SELECT 9e999, box, aspect, all_shown FROM regions WHERE id = :id)"
            " WHERE until >= :since AND EXISTS (SELECT 1 FROM frames"
            " WHERE node_id = :node AND captured < :since) ORDER BY until LIMIT 1",
            "DELETE FROM earlier_places WHERE region_id = :id AND until > :since",
            "DELETE FROM readings WHERE region_id = :id AND captured >= :since",
            "UPDATE regions SET box = :area, aspect = :aspect, all_shown = :all_shown,"
            " backlog_before = 9e999, backlog_frame = 0 WHERE id = :id",
        ):
            db.execute(change, values | shape._asdict() | {"node": node_id})
        _forget_imported(db, node_id, region.key, since)


def rename_region(db: Connection, node_id: int, region: Region, name: str) -> None:
    if region.key == crop.FRAME:
        raise SparsefieldError("the whole picture keeps its name")
    with transaction(db):
        _check_name(name, [each for each in list_regions(db, node_id) if each.key != region.key])
        db.execute("REPLACE INTO region_names VALUES (?, ?, ?)", (node_id, region.key, name))


def erase_region(db: Connection, node_id: int, region: Region) -> None:
    """A drawn one, whose readings can be made again."""
    with transaction(db):
        db.execute("DELETE FROM regions WHERE id = ?", region.ids)
        sent = "SELECT 1 FROM sent_regions WHERE node_id = ? AND key = ?"
        if db.execute(sent, (node_id, region.key)).fetchone():
            forget_measured(db, node_id, region.key, -math.inf)
        _forget_imported(db, node_id, region.key, -math.inf)
        if all(each.key != region.key for each in list_regions(db, node_id)):
            query = "DELETE FROM region_names WHERE node_id = ? AND key = ?"
            db.execute(query, (node_id, region.key))


def forget_measured(db: Connection, node_id: int, key: str, since: float) -> None:
    """What the node has read in a drawn region, which no longer lies there."""
    query = "REPLACE INTO forgotten SELECT ?, ?, ?, ifnull(max(id), 0) FROM frames"
    db.execute(query, (node_id, key, since))
    for region in list_regions(db, node_id):
        for id_ in region.ids if region.key == key and not region.is_drawn else ():
            db.execute("DELETE FROM readings WHERE region_id = ? AND captured >= ?", (id_, since))
            drop_if_empty(db, id_)


def _check_name(name: str, others: list[Region]) -> None:
    crop.check_region_name(name)
    for other in others:
        if name in (other.name, other.key):
            since = f", which is now called {other.name!r}" * (name != other.name)
            raise SparsefieldError(f"this camera already has a region named {name!r}{since}")


def _forget_imported(db: Connection, node_id: int, key: str, since: float) -> None:
    """They are of the ground that the region covered before."""
    imported = f"""SELECT id FROM regions JOIN rosters USING (node_id, roster, place)
        WHERE node_id = :node AND roster = {IMPORTED} AND rosters.name = :key"""
    for change in (
        "DELETE FROM remeasured WHERE key = :key AND frame_id IN"
        " (SELECT id FROM frames WHERE node_id = :node AND captured >= :since)",
        f"DELETE FROM readings WHERE captured >= :since AND region_id IN ({imported})",
        f"DELETE FROM regions WHERE id IN ({imported})"
        " AND NOT EXISTS (SELECT 1 FROM readings WHERE region_id = regions.id)",
    ):
        db.execute(change, {"node": node_id, "key": key, "since": since})
