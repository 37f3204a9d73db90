"""Measuring a camera's earlier pictures for a region that has just been drawn."""

import contextlib
from sqlite3 import Connection, Row

from basestation.kinds.pictures.crop import readings, regions
from basestation.kinds.pictures.crop.estimate import estimate_regions
from basestation.kinds.pictures.crop.packs import pack_some
from basestation.store.database import transaction
from basestation.store.layouts import leaf_of
from basestation.support.picture_files import pixels_of
from node.crop import Reading

_STEP_BYTES, _STEP_PICTURES = 2_000_000, 250


def measure_backlog(db: Connection) -> bool:
    """Measure some old pictures for new regions, newest first, or else pack some past days.

    False if neither is left to do.
    """
    if (backlog := regions.newest_backlog(db)) is None:
        return pack_some(db)
    pictures = _next_pictures(db, backlog)
    reached = (pictures[-1]["captured"], pictures[-1]["id"]) if pictures else None
    # Once it has caught up with the camera's other new regions, they share each picture.
    places, measured = regions.places_in_backlog(db, backlog, reached), []
    for row in pictures:
        whole = Reading(row["cover"], row["gcc"], row["brightness"], burnt=False)
        known = whole if row["all_shown"] else None
        leaf = leaf_of(db, row["sending"] or row["id"])
        then = {id_: regions.place_at(each, row["captured"]) for id_, each in places.items()}
        measured.append(estimate_regions(pixels_of(row["file"]), known, then, leaf))
    with transaction(db):
        present = regions.drawn_places(db, backlog.node_id)
        if any(present.get(id_) != each for id_, each in places.items()):
            return True  # One has been moved or erased meanwhile.
        # A reading that is there already is of a newer picture than the one read here.
        for row, (by_region, hues) in zip(pictures, measured, strict=True):
            readings.add_readings(db, row["id"], by_region, row["flags"])
            readings.set_hues(db, row["id"], hues)
        regions.set_backlog(db, places, reached)
    return True


def _next_pictures(db: Connection, backlog: regions.Backlog) -> list[Row]:
    whole_ids = regions.whole_ids(db, backlog.node_id)
    rows = readings.pictures_before(db, backlog.node_id, whole_ids, *backlog.before)
    taken, size = [], 0
    with contextlib.closing(rows):
        for row in rows:
            taken.append(row)
            size += len(row["file"])
            if size >= _STEP_BYTES or len(taken) == _STEP_PICTURES:
                break
    return taken
