"""Readings made later on the originals, by `import` or by the node. They outlast a rebuild."""

from collections.abc import Mapping
from sqlite3 import Connection

from basestation.kinds.pictures.crop import readings, regions
from basestation.kinds.pictures.crop.hues import Hues
from basestation.kinds.pictures.crop.schema import ORIGINAL
from basestation.store.rosters import place_by_name
from node.crop import Reading


def remeasured_keys(db: Connection, frame_id: int) -> set[str]:
    """Those with hues, which a node does not send."""
    query = "SELECT key FROM remeasured WHERE frame_id = ? AND rcc NOT NULL"
    return {key for (key,) in db.execute(query, (frame_id,))}


def save_remeasured(
    db: Connection, frame_id: int, by_key: Mapping[str, tuple[Reading, Hues]]
) -> None:
    db.executemany(
        "REPLACE INTO remeasured SELECT id, ?, ?, ?, ?, ?, ?, ? FROM frames WHERE id = ?",
        [
            (key, each.cover, each.gcc, each.brightness, each.burnt, *hues, frame_id)
            for key, (each, hues) in by_key.items()
        ],
    )


def merge_remeasured(db: Connection, node_id: int, frame_id: int) -> None:
    """Into the readings of a frame that has been solved. Those that came with the frame stay.

    The node's own survey replaces them, though, as it is of where a drawn region lies now.
    """
    rows = db.execute("SELECT * FROM remeasured WHERE frame_id = ?", (frame_id,)).fetchall()
    flags = readings.flags_by_region(db, frame_id) if rows else {}
    whole = next((id_ for id_ in regions.whole_ids(db, node_id) if id_ in flags), None)
    if whole is None:
        return
    known = {r.key: r.ids for r in regions.list_regions(db, node_id) if r.measured_on == ORIGINAL}
    for _, key, cover, gcc, brightness, burnt, *hues in rows:
        reading, is_survey = Reading(cover, gcc, brightness, bool(burnt)), hues[0] is None
        if not (ids := [id_ for id_ in known.get(key, ()) if id_ in flags]):
            place = place_by_name(db, node_id, regions.IMPORTED, key)
            ids = [regions.region_id(db, node_id, ORIGINAL, regions.IMPORTED, place)]
            readings.add_readings(db, frame_id, {ids[0]: reading}, flags[whole])
        if is_survey:
            readings.correct_readings(db, frame_id, dict.fromkeys(ids, reading), flags[whole])
        else:
            readings.set_hues(db, frame_id, dict.fromkeys(ids, Hues(*hues)), of_original=True)
