"""A Gaussian Φ for each band of the spectrum, with rows where the picture needs them."""

import dataclasses
from collections.abc import Callable, Hashable

import numpy as np

from node.errors import PacketError
from node.packets import planning
from node.packets.bits import BitReader
from node.packets.header import Header
from node.packets.limits import MAX_FRAME_BYTES
from node.packets.shaped import Layout
from node.packets.shaped_plan import ShapedPlan, mean_bits
from node.sensing import spectrum
from node.sensing.bands import bands_for
from node.sensing.steadiness import Steadiness
from node.settings import Sensing
from node.ways.base import Packet
from node.ways.standalone import Standalone


class Shaped(Standalone):
    packet_types = (0b0011, 0b0101)

    def __init__(self, sensing: Sensing, state: bytes) -> None:
        super().__init__(sensing, state)
        self.count, self.length = planning.split_budget(sensing.budget, sensing.packet)
        self._parity = planning.choose_parity(self.count, sensing.expect_loss)
        self._steadiness = Steadiness.from_bytes(state)

    @staticmethod
    def suits(sensing: Sensing) -> bool:
        return True

    @staticmethod
    def fit(sensing: Sensing, room: Callable[[int], int], most: Callable[[int], int]) -> Sensing:
        """Less room makes a frame's packets shorter, not more. With no budget, it is one packet."""
        count, wanted = planning.split_budget(sensing.bytes or sensing.packet, sensing.packet)
        length = room(wanted)
        return dataclasses.replace(sensing, bytes=min(count, most(length)) * length, packet=length)

    def state(self) -> bytes:
        return self._steadiness.to_bytes()

    def write(self, picture: np.ndarray, counter: int, length: int) -> list[bytes]:
        header = Header(True, self.sensing.size, counter, self.count)
        bands, budget = bands_for(header.size), self.count * length
        coefficients = spectrum.analyse(picture.astype(np.float32))
        ordered = bands.gather(coefficients)
        before = Steadiness() if self.sensing.stills else self._steadiness
        schedule, self._steadiness = before.advance(*planning.survey(ordered, bands, budget))
        axes = self._steadiness.axes
        ordered = axes.matrix().astype(np.float32) @ ordered

        width = mean_bits(budget)
        colour = coefficients[:, 0, 0] @ spectrum.COLOUR / np.sqrt(picture.size / 3)
        means = tuple(round(level * ((1 << width) - 1) / 255) for level in colour.tolist())
        plan = ShapedPlan(schedule, self._parity, width, means, axes, 1, ((), (), ()))
        variances = bands.means(ordered * ordered)
        plan = planning.describe_bands(plan, header, length, variances, bands.lengths)
        layout = Layout(header, plan, length)
        return layout.write(bands.rotate(ordered[:, : bands.reach(layout.rows.place)]))

    @staticmethod
    def read_plan(reader: BitReader, header: Header, length: int, sent: int) -> ShapedPlan:
        if header.count * sent > MAX_FRAME_BYTES:
            raise PacketError(f"it declares a frame of more than {MAX_FRAME_BYTES} bytes")
        return ShapedPlan.read(reader, header, length)

    @staticmethod
    def common(packet: Packet) -> Hashable:
        return packet.plan, packet.length
