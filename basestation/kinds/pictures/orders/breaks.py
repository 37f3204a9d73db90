"""Breaks in the curves of a camera on a radio, which has no room to date its own layouts."""

import time
from sqlite3 import Connection

from basestation.kinds.pictures.crop.regions import list_regions
from basestation.kinds.pictures.orders import table
from basestation.store.events import Event, add_event
from node.protocol.orders import Change
from node.protocol.remote_keys import CROP, LEAF, REGION


def mark_change(db: Connection, node_id: int, change: Change) -> None:
    """As the node says that it has made it."""
    standing = table.standing_of(db, node_id)
    if not (standing and standing.capacity.piece_bytes):
        return
    regions = list_regions(db, node_id)
    drawn = {each.key for each in regions if each.is_drawn}
    causes = {CROP: "the crop was changed", LEAF: "what counts as leaf was changed"}
    causes |= {REGION + r.key: f"{r.name} was moved" for r in regions if r.key not in drawn}
    for key in causes.keys() & change.values:
        add_event(db, node_id, Event("break", time.time(), causes[key]))
