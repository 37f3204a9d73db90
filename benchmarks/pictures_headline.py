"""Quality against bytes a day, and a strip of pictures at equal bytes: the README's figure.

Everything is scored against the 256×256 original, on frames 20 to 69 of a camera that takes a
picture an hour. Each method sends at whichever size serves it best, and is then enlarged.
Run: python -m benchmarks.pictures_headline
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from basestation import Decoder, psnr
from basestation.pictures.link import over_link
from benchmarks import tables
from benchmarks.pictures_changes import FRAMES, SETTLED, av1_at
from benchmarks.pictures_common import load, options
from node import Sensing, fit_picture

SIDE, A_DAY = 256, 24
BUDGETS = (111, 222, 666, 2220)
SHOWN_BUDGET, SHOWN_FRAME = 666, 45
OURS, AV1, SHAPED = "sparsefield", "AV1 (libaom)", "sparsefield with no way back"
COLOURS = {OURS: "#2a7d2e", AV1: "#b3401e", SHAPED: "#808080"}

_AV1_QUANTISERS = {128: (63, 59, 54, 48), 192: (63, 59, 54, 48), 256: (63, 59, 54, 48, 41, 33, 24)}
_OUR_SIDES = {111: (192, 256), 222: (192, 256)}
_SHAPED_SIDES = {111: (64, 96), 222: (64, 96), 666: (96, 128), 2220: (128, 192)}


class Point(NamedTuple):
    bytes: float
    psnr: float
    shown: np.ndarray


def resized(frames: Iterable[np.ndarray], side: int) -> np.ndarray:
    return np.stack([fit_picture(Image.fromarray(frame), (side, side)) for frame in frames])


def score(originals: np.ndarray, pictures: Iterable[np.ndarray], size: float) -> Point:
    enlarged = resized(pictures, SIDE)
    scores = list(map(psnr, originals[SETTLED:], enlarged[SETTLED:]))
    return Point(size, float(np.mean(scores)), enlarged[SHOWN_FRAME])


def ours(originals: np.ndarray, changes: bool) -> Iterator[Point]:
    decoder = Decoder()
    for budget in BUDGETS:
        points = []
        for side in _OUR_SIDES.get(budget, (SIDE,)) if changes else _SHAPED_SIDES[budget]:
            sensing = Sensing(bytes=budget, size=(side, side), changes=changes)
            arrived = over_link(decoder, resized(originals, side), sensing)
            points.append(score(originals, (each.picture for each in arrived), budget))
        yield max(points, key=lambda point: point.psnr)


def av1(originals: np.ndarray) -> list[list[Point]]:
    """A curve for each size, with bytes rising."""
    runs = (
        [av1_at(resized(originals, side), quantiser) for quantiser in quantisers]
        for side, quantisers in _AV1_QUANTISERS.items()
    )
    return [[score(originals, shown, result.size) for result, shown in run] for run in runs]


def best_at(curves: list[list[Point]], budget: float) -> float:
    """Interpolated in the logarithm of size, and never beyond the ends of a curve."""
    return max(
        float(np.interp(np.log(budget), np.log(sizes), scores, -np.inf, -np.inf))
        for sizes, scores, _ in (zip(*curve, strict=True) for curve in curves)
    )


def bytes_for(curves: list[list[Point]], quality: float) -> float:
    """The least at which any curve reaches it."""
    return min(
        float(np.exp(np.interp(quality, scores, np.log(sizes), np.inf, np.inf)))
        for sizes, scores, _ in (zip(*curve, strict=True) for curve in curves)
    )


def av1_near(originals: np.ndarray, curves: list[list[Point]], budget: int) -> Point:
    """A real run at full size that takes the budget or just over."""
    steps = _AV1_QUANTISERS[SIDE]
    guess = np.interp(np.log(budget), [np.log(point.bytes) for point in curves[-1]], steps)
    for quantiser in range(int(guess) + 1, 0, -1):
        result, shown = av1_at(originals, min(quantiser, steps[0]))
        if result.size >= budget:
            break
    return score(originals, shown, result.size)


def draw(tiles: dict[str, np.ndarray], curves: dict[str, list[float]], path: Path) -> None:
    figure = Figure((9.6, 7), layout="constrained")
    above, below = figure.subfigures(2, 1, height_ratios=(1.05, 1))
    for axes, title in zip(above.subplots(1, len(tiles)), tiles, strict=True):
        axes.imshow(tiles[title], interpolation="lanczos")
        axes.set_title(title, fontsize=10)
        axes.set_axis_off()
    axes, a_day = below.subplots(), np.array(BUDGETS) * A_DAY / 1000
    for name, scores in curves.items():
        axes.plot(a_day, scores, "o-", color=COLOURS[name], label=name)
    axes.set(xscale="log", xlabel="kB a day, at a picture an hour", ylabel="PSNR at 256×256 (dB)")
    axes.set_xticks(a_day, [f"{kB:.1f}" for kB in a_day])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--plot", type=Path, default=Path("docs/images/headline.png"))
    args = parser.parse_args()
    originals = load(args.data / "timelapse/check/growlab1", (SIDE, SIDE))[:FRAMES]
    changes, peer = list(ours(originals, changes=True)), av1(originals)
    curves = {
        OURS: [point.psnr for point in changes],
        AV1: [best_at(peer, budget) for budget in BUDGETS],
        SHAPED: [point.psnr for point in ours(originals, changes=False)],
    }
    tables.heading("Bytes a picture", BUDGETS)
    for name, scores in curves.items():
        tables.show(name, scores)
    tables.show("our bytes / AV1's", [each.bytes / bytes_for(peer, each.psnr) for each in changes])

    original = originals[SHOWN_FRAME]
    shown = {
        OURS: changes[BUDGETS.index(SHOWN_BUDGET)],
        AV1: av1_near(originals, peer, SHOWN_BUDGET),
    }
    tiles = {"original": original} | {
        f"{name}, {each.bytes:.0f} bytes, {psnr(original, each.shown):.1f} dB": each.shown
        for name, each in shown.items()
    }
    draw(tiles, curves, args.plot)


if __name__ == "__main__":
    main()
