"""Reading picture packets."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from node.errors import PacketError
from node.packets.limits import MAX_PACKET_BYTES
from node.packets.trailer import CropReport
from node.ways import way_of
from node.ways.base import FrameFacts, Packet

__all__ = ["Packet", "crop_report", "describe", "one_frame", "parse"]


def parse(data: bytes) -> Packet:
    """Read and check the packet in `data`. Raises only `PacketError`, whatever the bytes."""
    if not 1 < len(data) <= MAX_PACKET_BYTES:
        raise PacketError(f"it has {len(data)} bytes, and a packet has 2 to {MAX_PACKET_BYTES}")
    return way_of(data).read(data)


def describe(packets: Sequence[bytes]) -> FrameFacts:
    """A frame's size and crop readings. Raises `PacketError`, as for a change frame cut short."""
    return parse(packets[0]).way.describe(packets)


def crop_report(packets: Sequence[bytes]) -> CropReport | None:
    """A frame's crop readings, if it has any that can be read."""
    try:
        return describe(packets).crop
    except PacketError:
        return None


def one_frame(packets: Iterable[Packet]) -> list[Packet]:
    """The largest set among `packets` that make up one frame, in order and without repeats."""
    frames: dict[Hashable, dict[int, Packet]] = defaultdict(dict)
    plans: dict[Hashable, Hashable] = {}
    for packet in packets:
        key = packet.frame_key
        if plans.setdefault((key, packet.way.part(packet)), packet.plan) != packet.plan:
            key = key, packet.plan
        frames[key].setdefault(packet.index, packet)
    largest = max(frames.values(), key=len, default={})
    return [largest[index] for index in sorted(largest)]
