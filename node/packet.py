"""Reading picture packets."""

import dataclasses
from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np

from node.errors import PacketError
from node.packets import dense, trailer
from node.packets.bits import BitReader
from node.packets.dense import DensePlan
from node.packets.header import WITH_TRAILER, Header, payload_bits, unseal
from node.packets.limits import MAX_FRAME_BYTES, MAX_FRAME_PACKETS, MAX_PACKET_BYTES
from node.packets.shaped_plan import ShapedPlan
from node.packets.trailer import CropReport

__all__ = ["MAX_FRAME_PACKETS", "MAX_PACKET_BYTES", "Packet", "one_frame", "parse"]


@dataclasses.dataclass(frozen=True, eq=False)
class Packet:
    header: Header
    plan: DensePlan | ShapedPlan
    payload: np.ndarray
    length: int
    """In bytes, without a trailer."""
    crop: CropReport | None = None

    @property
    def counter(self) -> int:
        return self.header.counter

    @property
    def index(self) -> int:
        return self.header.index

    @property
    def count(self) -> int:
        return self.header.count

    @property
    def size(self) -> tuple[int, int]:
        return self.header.size

    @property
    def frame_key(self) -> Hashable:
        """What all packets of a frame have in common."""
        header, plan = dataclasses.replace(self.header, index=0), self.plan
        if isinstance(plan, ShapedPlan):
            return header, plan, self.length
        return header, plan.seed, plan.rows, plan.bits


def parse(data: bytes) -> Packet:
    """Read and check one packet. Raises only `PacketError`, whatever the bytes."""
    body = unseal(data)
    crop = None
    if body[0] >> 5 == WITH_TRAILER:
        body, crop = trailer.detach(body, Header.read(BitReader(body)))
    reader, length = BitReader(body), len(body) + 1
    header = Header.read(reader)
    if header.shaped:
        if header.count * len(data) > MAX_FRAME_BYTES:
            raise PacketError(f"it declares a frame of more than {MAX_FRAME_BYTES} bytes")
        shaped = ShapedPlan.read(reader, header, length)
        return Packet(header, shaped, payload_bits(body, reader), length, crop)
    plan = DensePlan.read(reader)
    payload = payload_bits(body, reader)
    dense.check_payload(header, plan, payload)
    return Packet(header, plan, payload, length, crop)


def one_frame(packets: Iterable[Packet]) -> list[Packet]:
    """The largest set among `packets` that make up one frame, in order and without repeats."""
    frames: dict[Hashable, dict[int, Packet]] = defaultdict(dict)
    tile_plans: dict[Hashable, DensePlan] = {}
    for packet in packets:
        key = packet.frame_key
        if isinstance(packet.plan, DensePlan):
            tile, _ = dense.place(packet.header, packet.plan)
            if tile_plans.setdefault((key, tile), packet.plan) != packet.plan:
                key = key, packet.plan
        frames[key].setdefault(packet.index, packet)
    largest = max(frames.values(), key=len, default={})
    return [largest[index] for index in sorted(largest)]
