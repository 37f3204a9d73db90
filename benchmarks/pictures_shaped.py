"""The shaped path beside JPEG, WebP, AVIF, x264 and VP9: PSNR against bytes and against loss.

Run: uv run --with av python -m benchmarks.pictures_shaped
"""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from basestation.pictures import Decoder
from basestation.pictures.link import over_link
from basestation.support.sampling import evenly
from benchmarks import pictures_codecs as codecs
from benchmarks.pictures_common import load, options
from benchmarks.tables import show
from node.settings import Sensing

BUDGETS = (51, 115, 222, 444, 1110)
VIDEO_BUDGETS = BUDGETS[:4]
LOSSES = (0, 0.1, 0.2, 0.4)
PACKETS = 5  # of 222 bytes, in the frames that lose packets
COLOURS = {"sparsefield": "C2", "JPEG": "C7", "WEBP": "C8", "AVIF": "C0", "x264": "C4", "VP9": "C3"}

Curves = dict[str, list[float]]


def ours(decoder: Decoder, pictures: np.ndarray, sensing: Sensing, loss: float = 0) -> float:
    """A still of which nothing arrives scores as its mean colour, as the codecs' do."""
    scores = {got.frame: got.psnr for got in over_link(decoder, pictures, sensing, loss)}
    if sensing.stills:
        return np.mean([scores.get(n) or codecs.flat_psnr(p) for n, p in enumerate(pictures)])
    return np.mean([score for frame, score in scores.items() if frame >= codecs.SETTLED])


def report(title: str, steps: tuple, curves: Curves) -> Curves:
    show(title, steps)
    for name, values in curves.items():
        show(name, values)
    return curves


def still_codecs(pictures: np.ndarray, budgets: tuple[int, ...]) -> Curves:
    scores = {
        codec: np.array([list(map(codecs.best_still(p, codec), budgets)) for p in pictures])
        for codec in codecs.STILL_OPTIONS
    }
    scores["best still codec for each picture"] = np.max(list(scores.values()), axis=0)
    return {name: table.mean(axis=0).tolist() for name, table in scores.items()}


def stills(decoder: Decoder, name: str, pictures: np.ndarray, count: int) -> Curves:
    cases, some = [Sensing(bytes=b, stills=True) for b in BUDGETS], evenly(pictures, count)
    show(f"{name}, all {len(pictures)}", [ours(decoder, pictures, case) for case in cases])
    curves = {"sparsefield": [ours(decoder, some, case) for case in cases]}
    return report(f"{name}, {len(some)}, at bytes", BUDGETS, curves | still_codecs(some, BUDGETS))


def lost_packets(decoder: Decoder, pictures: np.ndarray) -> Curves:
    """AVIF gets the Reed–Solomon code that is best for each loss, and its exact odds."""
    flat = np.mean([codecs.flat_psnr(picture) for picture in pictures])
    reach = [codecs.best_still(picture, "AVIF") for picture in pictures]
    decoded = {k: np.mean([best(222 * k) for best in reach]) for k in range(1, PACKETS + 1)}
    curves: Curves = {"sparsefield": [], "AVIF and Reed–Solomon": []}
    for loss in LOSSES:
        odds = [math.comb(PACKETS, n) * (1 - loss) ** n * loss ** (PACKETS - n) for n in range(6)]
        means = [flat + sum(odds[k:]) * (score - flat) for k, score in decoded.items()]
        curves["AVIF and Reed–Solomon"].append(max(means))
        sensing = Sensing(bytes=222 * PACKETS, stills=True, expect_loss=loss)
        curves["sparsefield"].append(ours(decoder, np.concatenate([pictures] * 8), sensing, loss))
    return report("seedlings at 1,110 bytes, at loss", LOSSES, curves)


def time_lapse(decoder: Decoder, frames: np.ndarray, count: int) -> tuple[Curves, Curves]:
    tables = {
        name: codecs.best_video(frames, name, VIDEO_BUDGETS, LOSSES) for name in codecs.VIDEO_CODECS
    }
    table = [[ours(decoder, frames, Sensing(bytes=b), p) for b in VIDEO_BUDGETS] for p in LOSSES]
    tables = {"sparsefield": np.array(table)} | tables
    by_bytes = {name: table[0].tolist() for name, table in tables.items()}
    by_bytes |= still_codecs(evenly(frames[codecs.SETTLED :], count), VIDEO_BUDGETS)
    lossy = {name: table[LOSSES.index(0.2)].tolist() for name, table in tables.items()}
    by_loss = {name: table[:, BUDGETS.index(222)].tolist() for name, table in tables.items()}
    report("time-lapse, at bytes", VIDEO_BUDGETS, by_bytes)
    report("time-lapse with 20% lost, at bytes", VIDEO_BUDGETS, lossy)
    return by_bytes, report("time-lapse at 222 bytes, at loss", LOSSES, by_loss)


def plot(panels: list[tuple[str, tuple, Curves]], path: Path) -> None:
    figure = Figure((10, 7), layout="constrained")
    for axes, (title, steps, curves) in zip(figure.subplots(2, 2).flat, panels, strict=True):
        for name, values in curves.items():
            if colour := COLOURS.get(name.split()[0]):
                width = 3 if name == "sparsefield" else 1.3
                axes.plot(steps, values, ".-", label=name, color=colour, linewidth=width)
        by_loss = steps == LOSSES
        axes.set(title=title, ylabel="PSNR (dB)", xscale="linear" if by_loss else "log")
        axes.set_xlabel("packets lost" if by_loss else "bytes a picture")
        axes.set_xticks(steps, [f"{step:.0%}" if by_loss else str(step) for step in steps])
        axes.minorticks_off()
        axes.grid(alpha=0.3)
        axes.legend()
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--pictures", type=int, default=20, help="of each set, for still codecs")
    parser.add_argument("--plot", type=Path, default=Path("docs/images/quality.png"))
    args, decoder = parser.parse_args(), Decoder()
    seedlings = load(args.data / "check/seedlings")
    single = stills(decoder, "seedlings", seedlings, args.pictures)
    stills(decoder, "aberystwyth", load(args.data / "check/aberystwyth"), args.pictures)
    single_lossy = lost_packets(decoder, evenly(seedlings, args.pictures))
    camera = args.data / "timelapse/check/growlab1"
    lapse, lapse_lossy = time_lapse(decoder, load(camera), args.pictures)
    large = load(camera, (256, 256))
    curves = {"sparsefield": [ours(decoder, large, Sensing(bytes=2220, size=(256, 256)))]}
    curves |= still_codecs(evenly(large[codecs.SETTLED :], args.pictures // 3), (2220,))
    report("time-lapse at 256×256, at bytes", (2220,), curves)
    panels = [
        ("Single pictures", BUDGETS, single),
        ("Time-lapse, nothing lost", VIDEO_BUDGETS, lapse),
        ("Single pictures of 1,110 bytes", LOSSES, single_lossy),
        ("Time-lapse at 222 bytes", LOSSES, lapse_lossy),
    ]
    plot(panels, args.plot)


if __name__ == "__main__":
    main()
