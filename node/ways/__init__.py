"""The ways of sensing a picture. Each is one class, which writes its packets and reads them."""

from node.errors import PacketError
from node.settings import Sensing
from node.ways.base import Way
from node.ways.changes import Changes
from node.ways.dense import Dense
from node.ways.shaped import Shaped

WAYS: tuple[type[Way], ...] = (Dense, Changes, Shaped)
"""The first that suits a node's settings is used."""

_BY_TYPE = {packet_type: way for way in WAYS for packet_type in way.packet_types}


def way_for(sensing: Sensing) -> type[Way]:
    return next(way for way in WAYS if way.suits(sensing))


def way_of(packet: bytes) -> type[Way]:
    if way := _BY_TYPE.get(packet[0] >> 4):
        return way
    *others, newest = map(str, sorted({packet_type >> 1 for packet_type in _BY_TYPE}))
    known = f"formats {', '.join(others)} and {newest} are known"
    raise PacketError(f"it is damaged or of format {packet[0] >> 5}; {known}")
