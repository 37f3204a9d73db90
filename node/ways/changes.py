"""Φ on what differs from frames that the station has confirmed. `node.changes` does the work."""

import contextlib
import struct
from collections.abc import Hashable, Sequence

import numpy as np

from node import changes
from node.changes import Reference, framing
from node.errors import SparsefieldError
from node.packets import planning
from node.packets.header import Header
from node.packets.trailer import READING_BITS, CropReport
from node.settings import Sensing
from node.ways.base import FrameFacts, Packet, Way
from node.ways.shaped import Shaped

_MARK = b"changes1"
_ENTRY = struct.Struct(">q?I")  # a frame's number, whether it is confirmed, its reference's length


class Changes(Way):
    packet_types = (0b0110, 0b0111)

    def __init__(self, sensing: Sensing, state: bytes) -> None:
        super().__init__(sensing, state)
        self.count, self.length = planning.split_budget(sensing.budget, sensing.packet)
        self._pool = changes.Pool[Reference]()
        # Without them it starts afresh, which costs a few frames.
        with contextlib.suppress(struct.error, SparsefieldError):
            self._restore(state)

    @staticmethod
    def suits(sensing: Sensing) -> bool:
        return bool(sensing.changes)

    fit = staticmethod(Shaped.fit)

    def encode(self, picture: np.ndarray, frame: int, crop: CropReport | None) -> list[bytes]:
        pool = self._pool
        packets, reference = changes.encode(
            picture, frame, pool.confirmed, self.count, self.length, crop
        )
        pool.sent = {n: each for n, each in pool.sent.items() if 0 < frame - n < changes.REACH}
        pool.add(frame, reference)
        return packets

    def confirm(self, frame: int) -> None:
        if frame in self._pool.sent:
            self._pool.confirm(frame)

    def state(self) -> bytes:
        parts = [_MARK]
        for number, reference in (self._pool.confirmed | self._pool.sent).items():
            data = reference.to_bytes()
            parts += [_ENTRY.pack(number, number not in self._pool.sent, len(data)), data]
        return b"".join(parts)

    def regions_a_frame(self, regions: int) -> int:
        return framing.regions_that_fit(regions, framing.room(self.count, self.length))

    def bytes_of_readings(self, regions: int) -> int:
        return -(-READING_BITS * (1 + self.regions_a_frame(regions)) // (8 * self.count))

    @classmethod
    def read(cls, data: bytes) -> Packet:
        part = changes.parse(data)
        header = Header(False, (0, 0), part.counter, part.count, part.index)
        return Packet(cls, header, None, part.bits, len(data))

    @classmethod
    def describe(cls, packets: Sequence[bytes]) -> FrameFacts:
        summary = changes.summarise(packets)
        return FrameFacts(summary.size, summary.crop)

    @staticmethod
    def common(packet: Packet) -> Hashable:
        return None

    def _restore(self, state: bytes) -> None:
        at = len(_MARK) if state.startswith(_MARK) else len(state)
        while at < len(state):
            number, is_confirmed, length = _ENTRY.unpack_from(state, at)
            at += _ENTRY.size + length
            frames = self._pool.confirmed if is_confirmed else self._pool.sent
            frames[number] = Reference.from_bytes(state[at - length : at])
