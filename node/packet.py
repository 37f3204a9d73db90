"""Reading a picture packet."""

import dataclasses

import numpy as np

from node.bits import BitReader
from node.limits import MAX_FRAME_PACKETS, MAX_PACKET_BYTES
from node.packets import dense
from node.packets.header import Header, payload_bits, unseal

__all__ = ["MAX_FRAME_PACKETS", "MAX_PACKET_BYTES", "Packet", "parse"]


@dataclasses.dataclass(frozen=True, eq=False)
class Packet:
    header: Header
    plan: dense.DensePlan
    payload: np.ndarray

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


def parse(data: bytes) -> Packet:
    """Read and check one packet. Raises `PacketError`, whatever the bytes."""
    body = unseal(data)
    reader = BitReader(body)
    header = Header.read(reader)
    plan = dense.DensePlan.read(reader)
    payload = payload_bits(body, reader)
    dense.check_payload(header, plan, payload)
    return Packet(header, plan, payload)
