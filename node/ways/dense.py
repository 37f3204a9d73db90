"""The paper's way: one dense Gaussian Φ for each tile."""

import dataclasses
from collections.abc import Callable, Hashable
from typing import cast

import numpy as np

from node.packets import dense
from node.packets.bits import BitReader
from node.packets.dense import DensePlan
from node.packets.header import Header
from node.settings import Sensing
from node.ways.base import Packet
from node.ways.standalone import Standalone


class Dense(Standalone):
    packet_types = (0b0010, 0b0100)
    any_shape = False  # It does best on whole tiles.
    builds_on_earlier = False

    def __init__(self, sensing: Sensing, state: bytes) -> None:
        super().__init__(sensing, state)
        self._ratio, self.length = cast(float, sensing.ratio), sensing.packet
        _, self.count = dense.frame_shape(sensing.size, self._ratio, sensing.seed, self.length)

    @staticmethod
    def suits(sensing: Sensing) -> bool:
        return sensing.ratio is not None

    @staticmethod
    def fit(sensing: Sensing, room: Callable[[int], int], most: Callable[[int], int]) -> Sensing:
        return dataclasses.replace(sensing, packet=room(sensing.packet))

    def write(self, picture: np.ndarray, counter: int, length: int) -> list[bytes]:
        return dense.encode(picture, counter, self._ratio, self.sensing.seed, length)

    @staticmethod
    def read_plan(reader: BitReader, header: Header, length: int, sent: int) -> DensePlan:
        plan = DensePlan.read(reader)
        dense.check_payload(header, plan, reader.left)
        return plan

    @staticmethod
    def common(packet: Packet) -> Hashable:
        plan = cast(DensePlan, packet.plan)
        return plan.seed, plan.rows, plan.bits

    @staticmethod
    def part(packet: Packet) -> int:
        """Its tile."""
        return dense.place(packet.header, cast(DensePlan, packet.plan))[0]
