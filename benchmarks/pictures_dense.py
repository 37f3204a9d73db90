"""The dense path at the paper's five ratios: PSNR / SSIM / ms, stage by stage.

Run: uv run --with scikit-image python -m benchmarks.pictures_dense
"""

from collections.abc import Callable, Sequence
from functools import partial
from unittest import mock

import numpy as np
from skimage.metrics import structural_similarity

from basestation.pictures import Decoder
from basestation.pictures.dense import DenseDecoder, Tile, read_tiles
from basestation.pictures.quality import Estimate, psnr, to_bytes
from basestation.support.sampling import evenly
from benchmarks.pictures_common import load, options, timed
from benchmarks.tables import show
from node.packet import parse
from node.packets import dense

RATIOS = (10, 20, 50, 80, 100)


def measure(pictures: np.ndarray, ratio: float, bits: int = dense.BITS) -> list[Tile]:
    with mock.patch.object(dense, "BITS", bits):
        frames = [dense.encode(picture, 0, ratio, 0, 222) for picture in pictures]
    return [read_tiles([parse(packet) for packet in frame])[0] for frame in frames]


def auto(decoder: DenseDecoder, tile: Tile) -> Estimate:
    return decoder.refine([tile], [decoder.prior(tile)])[0]


def stages(decoder: DenseDecoder) -> dict[str, Callable[[Tile], Estimate]]:
    nothing = np.zeros((1, 64, 64, 3), np.float32)
    return {
        "closed form": lambda tile: decoder.closed_form(tile, nothing),
        "closed form, latent search": lambda tile: decoder.closed_form(tile, decoder.prior(tile)),
        "closed form, refiner": lambda tile: decoder.refine([tile], [nothing])[0],
        "`auto`": partial(auto, decoder),
    }


def cell(originals: np.ndarray, solve: Callable[[], Sequence[np.ndarray]]) -> str:
    solved, milliseconds = timed(solve)
    pairs = list(zip(originals, map(to_bytes, solved), strict=True))
    decibels = np.mean([psnr(*pair) for pair in pairs])
    likeness = np.mean([structural_similarity(*pair, channel_axis=-1) for pair in pairs])
    return f"{decibels:.2f} / {likeness:.3f} / {milliseconds / len(pairs):.0f}"


def each(solve: Callable[[Tile], Estimate], tiles: list[Tile]) -> list[np.ndarray]:
    return [solve(tile).picture for tile in tiles]


def table(title: str, decoder: DenseDecoder, pictures: np.ndarray) -> None:
    columns = []
    for ratio in RATIOS:
        tiles = measure(pictures, ratio)
        auto(decoder, tiles[0])  # builds the operators
        solvers = {name: partial(each, solve, tiles) for name, solve in stages(decoder).items()}
        columns.append({name: cell(pictures, solve) for name, solve in solvers.items()})
    show(f"{title}, {len(pictures)} pictures", RATIOS)
    for name in columns[0]:
        show(name, [column[name] for column in columns])


def main() -> None:
    args = options(__doc__).parse_args()
    shipped = Decoder()
    decoder = DenseDecoder(shipped.model, shipped.engine)
    sets = [load(args.data / "check" / name) for name in ("seedlings", "aberystwyth")]
    for name, pictures in zip(("seedlings", "aberystwyth"), sets, strict=True):
        table(name, decoder, pictures)
    pictures = np.concatenate([evenly(pictures, 15) for pictures in sets])
    show("bits a measurement, at ratio 10", range(4, 9))
    solvers = [partial(each, partial(auto, decoder), measure(pictures, 10, n)) for n in range(4, 9)]
    show("`auto`", [cell(pictures, solve) for solve in solvers])


if __name__ == "__main__":
    main()
