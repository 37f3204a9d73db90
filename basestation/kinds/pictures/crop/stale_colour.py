"""Judging the colour of stored frames again, from their packets."""

import contextlib
import logging
from sqlite3 import Connection

from basestation.kinds.pictures.crop.colour import as_seen, is_colourless, seen_alone
from basestation.kinds.pictures.crop.flags import Flag
from basestation.kinds.pictures.crop.schema import ORIGINAL
from basestation.store.database import transaction
from basestation.support.picture_files import pixels_of
from node.crop import Reading
from node.errors import PacketError
from node.protocol.envelope import split_packets

log = logging.getLogger(__name__)

_STEP = 200
_NEXT = """
    SELECT s.frame_id, cover, gcc, brightness, measured_on, packets, file FROM stale_colour s
    CROSS JOIN readings r ON r.frame_id = s.frame_id
    CROSS JOIN regions g ON g.id = region_id AND roster IS NULL AND box IS NULL
    CROSS JOIN payloads d ON d.frame_id = s.frame_id
    CROSS JOIN pictures p ON p.frame_id = s.frame_id
    WHERE s.frame_id <= ?"""


def judge_stale_colour(db: Connection) -> None:
    """Of the frames that a migration has listed. It goes on where it was interrupted."""
    if count := db.execute("SELECT count(*) FROM stale_colour").fetchone()[0]:
        log.info("looking again at %d stored pictures that may be infrared", count)
    query = (
        f"SELECT max(frame_id) FROM (SELECT frame_id FROM stale_colour ORDER BY 1 LIMIT {_STEP})"
    )
    while (last := db.execute(query).fetchone()[0]) is not None:
        flags = []
        for frame_id, *values, measured_on, body, file in db.execute(_NEXT, (last,)).fetchall():
            with contextlib.suppress(PacketError, OSError):
                alone = seen_alone(split_packets(body))
                picture = pixels_of(file) if alone is None else alone
                cover, gcc, brightness = values
                whole = Reading(cover, gcc, brightness, burnt=False)
                whole = whole if measured_on == ORIGINAL else as_seen(picture, whole)
                flags.append((Flag.COLOURLESS * is_colourless(picture, whole), frame_id))
        with transaction(db):
            change = (
                f"UPDATE readings SET flags = flags & ~{Flag.COLOURLESS:d} | ? WHERE frame_id = ?"
            )
            db.executemany(change, flags)
            db.execute("DELETE FROM stale_colour WHERE frame_id <= ?", (last,))
