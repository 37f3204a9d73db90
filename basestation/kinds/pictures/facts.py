"""What is known of a picture, short of its pixels."""

import dataclasses
import json
from sqlite3 import Connection

from basestation.kinds.pictures.crop.flags import Flag, flag_names
from basestation.kinds.pictures.crop.regions import whole_ids
from basestation.store.events import list_events


@dataclasses.dataclass(frozen=True)
class PictureFacts:
    frame: int
    captured: float
    error: float
    """Root mean square, in grey levels. Its node measured it for a change frame."""
    model: str
    flags: list[str]


def picture_facts(db: Connection, node_id: int, frames: list[int]) -> list[PictureFacts]:
    rows = db.execute(
        """SELECT p.frame_id, captured, error, model, flags FROM json_each(?)
        CROSS JOIN pictures p ON p.frame_id = value CROSS JOIN readings r ON r.frame_id = value
        WHERE +region_id IN (SELECT value FROM json_each(?))""",
        (json.dumps(frames), json.dumps(whole_ids(db, node_id))),
    )
    gaps = [(each.time, each.until) for each in list_events(db, node_id) if each.until]

    def named(flags: int, captured: float) -> list[str]:
        is_left_out = any(start <= captured < end for start, end in gaps)
        return flag_names(flags | Flag.LEFT_OUT * is_left_out)

    return [
        PictureFacts(frame, captured, error, model, named(flags, captured))
        for frame, captured, error, model, flags in rows
    ]
