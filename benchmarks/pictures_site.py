"""`auto` beside `engecs` where the paper is at its best: under noise, and on a site's own model.

Run: python -m benchmarks.pictures_site
"""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np

from basestation.children import own_program
from basestation.pictures import Decoder
from basestation.pictures.link import over_link
from basestation.pictures.quality import psnr, to_bytes, to_signed
from benchmarks.pictures_common import load, options, show, spread
from node.encoder import Encoder
from node.pictures import list_pictures
from node.settings import Sensing

RATIOS = (10, 50, 100)
TRAINING_SHARE = 0.8


def gaussian(picture: np.ndarray) -> np.ndarray:
    return to_bytes(to_signed(picture) + np.random.default_rng(0).normal(0, 0.2, picture.shape))


def salt_and_pepper(picture: np.ndarray) -> np.ndarray:
    draw = np.random.default_rng(0).random((*picture.shape[:2], 1))
    return np.where(draw < 0.01, 0, np.where(draw < 0.02, 255, picture)).astype(np.uint8)


def compare(
    title: str,
    decoder: Decoder,
    pictures: np.ndarray,
    noise: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> None:
    cells = []
    for ratio in RATIOS:
        frames = [(p, Encoder(Sensing(ratio=ratio)).encode(noise(p))) for p in pictures]
        auto, engecs = (
            np.mean([psnr(p, decoder.decode(packets, method).picture) for p, packets in frames])
            for method in ("auto", "engecs")
        )
        cells.append(f"{auto:.2f} / {engecs:.2f}")
    stills = over_link(decoder, map(noise, pictures), Sensing(bytes=51, stills=True))
    show(title, [*cells, np.mean([psnr(pictures[got.frame], got.picture) for got in stills])])


def site_model(paths: list[Path], work: Path, minutes: str) -> Decoder:
    if not (work / "model" / "model.json").exists():
        (work / "pictures").mkdir(parents=True, exist_ok=True)
        for path in paths:
            shutil.copyfile(path, work / "pictures" / path.name)
        train = [
            "train",
            work / "pictures",
            "--out",
            work / "model",
            "--minutes",
            minutes,
            "0",
            "0",
        ]
        subprocess.run(own_program("export", *train), check=True)
    return Decoder(work / "model")


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--pictures", type=int, default=4, help="scored in each case")
    parser.add_argument("--minutes", default="3", help="of training for each generator")
    parser.add_argument("--work", type=Path, default=Path("out/site"), help="keeps the models")
    args = parser.parse_args()
    site = args.data / "site" / "growlab1"
    paths, frames, shipped = list_pictures([site]), load(site), Decoder()
    cut = int(TRAINING_SHARE * len(paths))
    shuffled = np.random.default_rng(0).permutation(len(paths))
    splits = {"later weeks": np.arange(len(paths)), "random split": shuffled}
    models = {
        name: site_model([paths[i] for i in order[:cut]], args.work / name, args.minutes)
        for name, order in splits.items()
    }
    show("`auto` / `engecs` at ratio", [*RATIOS, "`auto`, 51 bytes, alone"])
    for name, order in splits.items():
        unseen = spread(frames[np.sort(order[cut:])], args.pictures)
        compare(f"{name}, shipped model", shipped, unseen)
        compare(f"{name}, the site's generator", models[name], unseen)
    checks = [load(args.data / "check" / name) for name in ("seedlings", "aberystwyth")]
    pictures = spread(np.concatenate(checks), args.pictures)
    compare("Gaussian noise, σ 0.2", shipped, pictures, gaussian)
    compare("2% salt and pepper", shipped, pictures, salt_and_pepper)


if __name__ == "__main__":
    main()
