"""Whether a change frame can be decoded here. The station confirms no other."""

from sqlite3 import Connection

from basestation.kinds.pictures.changes import table
from node import changes
from node.errors import PacketError
from node.protocol.envelope import Envelope, lineage_of


def is_measured_again(held: list[bytes], new: list[bytes]) -> bool:
    """A node has a shaped frame for each change frame: on its card, and for any other station."""
    return changes.is_change_packet(held[0]) != changes.is_change_packet(new[0])


def clashes(db: Connection, stream_id: int, envelope: Envelope) -> bool:
    held = table.packets_of(db, stream_id, envelope.sequence)
    is_change = changes.is_change_packet(envelope.packets[0])
    return is_change and held is not None and not set(envelope.packets) <= set(held)


def lacks_references(db: Connection, stream_id: int | None, envelope: Envelope) -> bool:
    """Each stored frame passed this same test, so it is enough to look one step back."""
    packets = envelope.packets
    if not changes.is_change_packet(packets[0]):
        return False
    try:
        named = sorted(changes.named_by(packets, envelope.sequence))
    except PacketError:
        return True
    if stream_id is None:
        return bool(named)
    held = []
    for number in named:
        earlier = table.packets_of(db, stream_id, number)
        if not earlier:
            return True
        if table.is_lost(db, stream_id, number):
            return True
        held.append(earlier)
    return envelope.lineage not in (0, lineage_of(held))
