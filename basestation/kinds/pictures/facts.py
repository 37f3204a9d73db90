"""What is known of a picture, short of its pixels."""

import dataclasses
import json
from sqlite3 import Connection

from basestation.kinds.pictures.crop.flags import flag_names
from basestation.kinds.pictures.crop.regions import whole_ids


@dataclasses.dataclass(frozen=True)
class PictureFacts:
    frame: int
    captured: float
    error: float
    """Expected: root mean square, in grey levels."""
    model: str
    flags: list[str]


def picture_facts(db: Connection, node_id: int, frames: list[int]) -> list[PictureFacts]:
    rows = db.execute(
        """SELECT p.frame_id, captured, error, model, flags FROM json_each(?)
        CROSS JOIN pictures p ON p.frame_id = value CROSS JOIN readings r ON r.frame_id = value
        WHERE +region_id IN (SELECT value FROM json_each(?))""",
        (json.dumps(frames), json.dumps(whole_ids(db, node_id))),
    )
    return [
        PictureFacts(frame, captured, error, model, flag_names(flags))
        for frame, captured, error, model, flags in rows
    ]
