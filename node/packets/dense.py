"""Dense packets. Each holds a run of one tile's measurements, and all it takes to read them."""

import dataclasses
import math
from functools import lru_cache

import numpy as np

from node.errors import PacketError, SparsefieldError
from node.packets import limits
from node.packets.bits import BitReader, BitWriter, pack_codes, unpack_codes
from node.packets.header import CHECK_BITS, Header, seal
from node.sensing import dense, trellis

BITS = 6  # the fewest that cost under 0.05 dB
MAX_ROWS = dense.TILE_VALUES // limits.MIN_RATIO


@dataclasses.dataclass(frozen=True)
class DensePlan:
    """How one tile was measured."""

    seed: int
    rows: int
    bits: int
    means: tuple[int, ...]
    gain: int

    @property
    def deviation(self) -> float:
        """The size of a typical measurement, in grey levels."""
        return 2 ** (self.gain / 8)

    def write(self, writer: BitWriter) -> BitWriter:
        writer.write_golomb(self.seed)
        writer.write(self.rows, 13)
        writer.write(self.bits - 1, 3)
        for mean in self.means:
            writer.write(mean, 8)
        writer.write(self.gain, 7)
        return writer

    @classmethod
    def read(cls, reader: BitReader) -> "DensePlan":
        seed, rows, bits = reader.read_golomb(), reader.read(13), reader.read(3) + 1
        if seed > 0xFFFF or not 0 < rows <= MAX_ROWS:
            raise PacketError(f"its seed is past 65535, or its rows are not 1 to {MAX_ROWS}")
        return cls(seed, rows, bits, tuple(reader.read(8) for _ in range(3)), reader.read(7))


def place(header: Header, plan: DensePlan) -> tuple[int, range]:
    """The tile that a packet belongs to, and the rows of Φ that it carries."""
    parts, spare = divmod(header.count, math.prod(dense.tile_grid(header.size)))
    if spare or parts > plan.rows:
        raise PacketError(f"{header.count} packets do not fit its picture size and row count")
    tile, part = divmod(header.index, parts)
    return tile, range(part * plan.rows // parts, (part + 1) * plan.rows // parts)


def check_payload(header: Header, plan: DensePlan, payload_bits: int) -> None:
    if not 0 <= payload_bits - len(place(header, plan)[1]) * plan.bits < 8:
        raise PacketError("its length does not match its header")


def measurements(header: Header, plan: DensePlan, payload: np.ndarray) -> np.ndarray:
    """The packet's rows of Φ(x − means), in grey levels."""
    widths = np.full((1, len(place(header, plan)[1])), plan.bits)
    return trellis.dequantise(unpack_codes(payload, widths[0])[None], widths)[0] * plan.deviation


def encode(picture: np.ndarray, counter: int, ratio: float, seed: int, packet: int) -> list[bytes]:
    size = picture.shape[1], picture.shape[0]
    tiles = dense.cut_tiles(picture).reshape(-1, dense.TILE**2, 3)
    rows, count = frame_shape(size, ratio, seed, packet)
    means = np.floor(np.einsum("tpc->tc", tiles, dtype=int) / dense.TILE**2 + 0.5).astype(int)
    measured = dense.measure((tiles - means[:, None]).reshape(len(tiles), -1), seed, rows)
    gains = np.round(4 * np.log2(np.maximum((measured**2).mean(axis=1), 1))).astype(int)
    plans = [
        DensePlan(seed, rows, BITS, tuple(mean), gain)
        for mean, gain in zip(means.tolist(), gains.tolist(), strict=True)
    ]
    parts = count // len(tiles)
    runs = [place(Header(False, size, 0, count, part), plans[0])[1] for part in range(parts)]
    # One row for each of a tile's packets, so that the quantiser searches them side by side.
    lengths = np.array([len(run) for run in runs])
    widths = BITS * (np.arange(lengths.max()) < lengths[:, None])
    packets: list[bytes] = []
    for plan, row in zip(plans, measured, strict=True):
        values = np.zeros(widths.shape)
        values[widths > 0] = row / plan.deviation
        for codes, width in zip(trellis.quantise(values, widths), widths, strict=True):
            head = plan.write(Header(False, size, counter, count, len(packets)).write())
            packets.append(seal(head.bits(), pack_codes(codes, width)))
    return packets


@lru_cache(maxsize=16)
def frame_shape(size: tuple[int, int], ratio: float, seed: int, packet: int) -> tuple[int, int]:
    """The rows in each tile, and the fewest packets that hold a frame."""
    tiles = math.prod(dense.tile_grid(size))
    rows = max(1, round(3 * math.prod(size) / ratio / tiles))
    plan = DensePlan(seed, rows, BITS, (0, 0, 0), 0)
    for parts in range(1, limits.MAX_FRAME_PACKETS // tiles + 1):
        overhead = plan.write(Header(False, size, 0, parts * tiles).write()).length + CHECK_BITS
        if overhead + -(-rows // parts) * BITS <= 8 * packet:
            return rows, parts * tiles
    raise SparsefieldError(
        f"a frame would take more than {limits.MAX_FRAME_PACKETS} packets of {packet} bytes:"
        " raise ratio or packet, or lower size"
    )
