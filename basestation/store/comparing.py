"""Setting a store against a backup of it."""

import collections
from sqlite3 import Connection

from basestation.store.streams import filed_under
from node.protocol.envelope import split_packets
from node.protocol.radio_tags import EPOCHS

_NAME = "(SELECT name FROM nodes WHERE id = ifnull(n.twin_of, n.id))"
# A radio's frame has only the low bits of its epoch, until the rest is learnt.
_FRAMES = f"""
    SELECT f.id, epoch & {EPOCHS - 1} AS epoch, sequence, p.packets, {_NAME} AS name
    FROM frames f CROSS JOIN nodes n ON n.id = f.node_id
    CROSS JOIN streams s ON s.id = stream_id CROSS JOIN payloads p ON frame_id = f.id"""


def frames_only_in(backup: Connection, db: Connection) -> int:
    """How many of the backup's frames `db` lacks, whole or in part.

    A store that has simply grown from the backup lacks only what retention has deleted, and that
    does not count. One that has given the backup's ids to other frames, or has yet to give them,
    was restored from an earlier state.
    """
    query = "SELECT total(seq) FROM sqlite_sequence WHERE name = 'frames'"
    (last_id,) = db.execute(query).fetchone()
    streams = collections.defaultdict(list)
    query = f"SELECT s.id, {_NAME}, epoch FROM streams s JOIN nodes n ON n.id = node_id"
    for id_, name, epoch in db.execute(query):
        streams[name, epoch % EPOCHS].append(id_)

    def holds(stream_id: int, sequence: int, packets: bytes) -> bool:
        held = filed_under(db, stream_id, sequence)
        return held is not None and set(held.packets) >= set(split_packets(packets))

    lacking, has_parted = 0, False
    for old in backup.execute(_FRAMES):
        same_id = db.execute(f"{_FRAMES} WHERE f.id = ?", (old["id"],)).fetchone()
        if same_id and same_id[:3] == old[:3] and same_id["packets"].startswith(old["packets"]):
            continue
        has_parted = has_parted or bool(same_id) or old["id"] > last_id
        lacking += not any(holds(each, *old[2:4]) for each in streams[old["name"], old["epoch"]])
    return lacking * has_parted
