"""Shaped packets: which measurement travels where, and writing and reading them."""

import dataclasses

import numpy as np

from node.packets.bits import pack_codes, unpack_codes
from node.packets.header import CHECK_BITS, Header, seal
from node.packets.shaped_plan import ShapedPlan, to_variance
from node.sensing import erasure, trellis
from node.sensing.allocation import allocate, first_rows
from node.sensing.bands import band_edges, random_signs

PROTECTED_SHARE = 0.75  # of each payload, when the frame has parity

_FIRST_FRAME_SEED = 256


@dataclasses.dataclass(frozen=True)
class Rows:
    """Measurements: each one's plane, place in band order, variance and bits."""

    plane: np.ndarray
    place: np.ndarray
    variance: np.ndarray
    bits: np.ndarray


class Layout:
    """A frame's measurements, most precise first, dealt in turn to streams of equal room.

    Each packet carries one plain stream. With parity, the first measurements go to protected
    streams instead, and each packet also carries one shard of those.
    """

    def __init__(self, header: Header, plan: ShapedPlan, length: int) -> None:
        self.header, self.plan, self.length = header, plan, length
        room = 8 * length - CHECK_BITS - plan.write(header).length
        self.shard_bits = int(room * PROTECTED_SHARE) // 8 * 8 if plan.parity else 0
        self.plain_bits = room - self.shard_bits
        self.shards = header.count - plan.parity if self.shard_bits else 0
        self.rows = self._rows(self.shards * self.shard_bits + header.count * self.plain_bits)
        signs = random_signs(_FIRST_FRAME_SEED + header.counter, len(self.rows.bits))
        # New signs each frame give a still scene new rounding errors, which average out.
        self.scale = signs * np.sqrt(self.rows.variance)
        self.members, self.widths = self._deal()

    def write(self, rotated: np.ndarray) -> list[bytes]:
        """The packets for rotated coefficients [3, n] on the plan's colour axes."""
        values = np.append(rotated[self.rows.plane, self.rows.place] / self.scale, 0)
        codes = trellis.quantise(values[self.members], self.widths)
        streams = list(map(pack_codes, codes, self.widths))
        shards = np.zeros((self.header.count, self.shard_bits), np.uint8)
        if self.shards:
            for shard, stream in zip(shards, streams[: self.shards], strict=False):
                shard[: len(stream)] = stream
            data = np.packbits(shards[: self.shards], axis=1)
            shards = np.unpackbits(erasure.extend(data, self.header.count), axis=1)
        heads = (
            self.plan.write(dataclasses.replace(self.header, index=index)).bits()
            for index in range(self.header.count)
        )
        parts = zip(heads, shards, streams[self.shards :], strict=True)
        return [seal(*part, length=self.length) for part in parts]

    def read(self, payloads: dict[int, np.ndarray]) -> tuple[Rows, np.ndarray]:
        """The measurements that the packets with these indices hold, and their values."""
        streams = {self.shards + i: bits[self.shard_bits :] for i, bits in payloads.items()}
        if self.shards:
            shards = {i: np.packbits(bits[: self.shard_bits]) for i, bits in payloads.items()}
            data = erasure.recover(shards, self.shards)
            streams |= {index: np.unpackbits(shard) for index, shard in data.items()}
        widths, members = self.widths[list(streams)], self.members[list(streams)]
        codes = np.stack(list(map(unpack_codes, streams.values(), widths)))
        values, got = trellis.dequantise(codes, widths)[widths > 0], members[widths > 0]
        rows = self.rows
        arrived = Rows(rows.plane[got], rows.place[got], rows.variance[got], rows.bits[got])
        return arrived, values * self.scale[got]

    def _rows(self, budget: int) -> Rows:
        edges = band_edges(self.header.size)
        planes, bands, gains = self.plan.gains(len(edges) - 1)
        lengths = edges[bands + 1] - edges[bands]
        counts, bits, finer = allocate(gains, lengths, self.plan.schedule, budget)
        strongest = np.argsort(-gains, kind="stable")
        owner = np.repeat(strongest, counts[strongest])
        ends = counts[strongest].cumsum()
        row = np.arange(len(owner)) - np.repeat(ends - counts[strongest], counts[strongest])
        widths = bits[owner] + (row < finer[owner])
        order = np.argsort(-widths.astype(np.int8), kind="stable")
        owner, row = owner[order], row[order]
        turned = (first_rows(self.header.counter, lengths)[owner] + row) % lengths[owner]
        place = edges[bands][owner] + turned
        return Rows(planes[owner], place, to_variance(gains)[owner], widths[order])

    def _deal(self) -> tuple[np.ndarray, np.ndarray]:
        """For each stream, its measurements and their bits, padded with −1 and 0."""
        bits = self.rows.bits
        groups: list[np.ndarray] = []
        taken = 0
        if self.shards:
            # Whole turns of the deal, for as long as the first and fullest stream has room.
            turns = bits[:: self.shards].cumsum().searchsorted(self.shard_bits, side="right")
            taken = min(len(bits), int(turns) * self.shards)
            groups.append(_in_turn(range(taken), self.shards))
        groups.append(_in_turn(range(taken, len(bits)), self.header.count))
        members = np.full((sum(map(len, groups)), max(g.shape[1] for g in groups)), -1)
        for first, group in zip((0, self.shards), groups, strict=False):
            members[first : first + len(group), : group.shape[1]] = group
        widths = np.append(bits, 0)[members]
        plain = widths[self.shards :]
        plain[plain.cumsum(axis=1) > self.plain_bits] = 0
        return members, widths


def _in_turn(items: range, streams: int) -> np.ndarray:
    dealt = np.full((len(items) // streams + 1) * streams, -1)
    dealt[: len(items)] = np.arange(items.start, items.stop)
    return dealt.reshape(-1, streams).T
