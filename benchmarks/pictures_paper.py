"""EnGe-CSNet's table: one site, split at random, with a generator trained on it from nothing.

Run: uv run --with deepinv --with ptwt --with scikit-image python -m benchmarks.pictures_paper SITE
With --model, nothing is trained, and SITE holds pictures that the model has not seen.
"""

import argparse
import itertools
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from basestation.pictures import Decoder
from basestation.pictures.dense import DenseDecoder, Tile
from basestation.pictures.latent_search import (
    LATENTS,
    STARTS,
    STEPS,
    THRESHOLD,
    Engine,
    Objective,
    search,
)
from basestation.pictures.model import MANIFEST, SHIPPED
from basestation.pictures.quality import psnr, to_bytes, to_signed
from basestation.support.sampling import evenly
from benchmarks.pictures_common import load, published
from benchmarks.pictures_dense import RATIOS, auto, cell, each, measure
from benchmarks.tables import show
from node import crop

HELD_SHARE = 0.1  # for scoring, and as much again for watching the training
WATCH_STEPS = 500
CSGM_STARTS = 2


def gaussian(pictures: np.ndarray) -> np.ndarray:
    return to_bytes(to_signed(pictures) + np.random.default_rng(0).normal(0, 0.2, pictures.shape))


def salt_and_pepper(pictures: np.ndarray) -> np.ndarray:
    draw = np.random.default_rng(0).random(pictures.shape)
    return np.where(draw < 0.01, 0, np.where(draw < 0.02, 255, pictures)).astype(np.uint8)


NOISES = {"none": np.asarray, "gaussian": gaussian, "salt-and-pepper": salt_and_pepper}


def trained_on(pictures: np.ndarray, watched: np.ndarray, folder: Path, minutes: float) -> Path:
    """A model with the shipped refiners and a new generator."""
    if (folder / MANIFEST).exists():
        return folder
    from export.pictures import enge_csnet
    from export.pictures.collection import Collection
    from export.pictures.networks import Networks

    networks, site = Networks.load(SHIPPED), Collection([list(map(Image.fromarray, pictures))])
    networks.enge_csnet = network = enge_csnet.EnGeCSNet()
    drawn = itertools.count()

    def scenes(rng: np.random.Generator, count: int) -> np.ndarray:
        if (step := next(drawn)) % WATCH_STEPS == 0:
            redrawn = to_bytes(network.generator(network.encode(to_signed(watched))).numpy())
            show(f"step {step}, dB", [float(np.mean(list(map(psnr, watched, redrawn))))])
        return site.scenes(rng, count)

    steps = network.learn(scenes, minutes, folder / "checkpoint.npz")
    networks.save(folder, to_signed(watched[:2]))
    manifest = json.loads((SHIPPED / MANIFEST).read_bytes())
    manifest = {"format": manifest["format"], "version": folder.name, "steps": steps}
    (folder / MANIFEST).write_text(json.dumps(manifest))
    return folder


def restarted(engine: Engine, objective: Objective, starts: int, enough: float) -> np.ndarray:
    """Every start takes all its steps, until one is within `enough` of the measurements."""
    tried = []
    for start in np.random.default_rng(0).standard_normal((starts, 1, LATENTS)):
        picture = engine.generate(search(engine, objective, start, STEPS))[0]
        tried.append((distance := np.mean(objective.residuals(picture) ** 2), picture))
        if distance < enough:
            break
    return min(tried, key=lambda each: each[0])[1]


def methods(model: Decoder, tiles: list[Tile]) -> dict[str, Callable[[], object]]:
    from benchmarks.pictures_dense_peers import Peers

    decoder = DenseDecoder(model.model, model.engine)
    auto(decoder, tiles[0])  # builds the operators
    operator = decoder.operator(tiles[0])
    losses = [published(operator.for_search, decoder.with_means(t)) for t in tiles]
    plain = [Objective(o.matrix, o.measured, o.weights, alpha=0, beta=0) for o in losses]
    measured, means = np.vstack([t.measured for t in tiles]), np.vstack([t.means for t in tiles])
    peers = Peers(operator.sensing).solvers()
    return {
        "auto": partial(each, partial(auto, decoder), tiles),
        "engecs": partial(each, decoder.engecs, tiles),
        "published": lambda: [restarted(model.engine, o, STARTS, THRESHOLD) for o in losses],
        "CSGM": lambda: [restarted(model.engine, o, CSGM_STARTS, 0) for o in plain],
    } | {name: partial(solve, measured, means) for name, solve in peers.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path, help="a folder of one camera's pictures")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--work", type=Path, default=Path("out/paper"), help="keeps the models")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--pictures", type=int, default=30)
    parser.add_argument("--ratios", type=int, nargs="*", default=RATIOS)
    parser.add_argument("--noise", choices=NOISES, default="none")
    parser.add_argument("--without", nargs="+", default=[], metavar="METHOD")
    args = parser.parse_args()
    pictures = np.stack([p for p in load(args.site) if not crop.measure(Image.fromarray(p)).dark])
    if not (folder := args.model):
        held = round(HELD_SHARE * len(pictures))
        order = np.random.default_rng(0).permutation(len(pictures))
        scored, watched, rest = (pictures[np.sort(i)] for i in np.split(order, [held, 2 * held]))
        print(f"{len(rest)} pictures to train on, {held} to watch, and {held} to score from")
        pictures, folder = (
            scored,
            trained_on(rest, watched, args.work / args.site.name, args.minutes),
        )
    pictures, model = evenly(pictures, args.pictures), Decoder(folder)
    print(f"{len(pictures)} pictures: PSNR / SSIM / ms")
    for ratio in args.ratios:
        for name, solve in methods(model, measure(NOISES[args.noise](pictures), ratio)).items():
            if name not in args.without:
                show(f"{name}, ratio {ratio}", [cell(pictures, solve)])


if __name__ == "__main__":
    main()
