"""Fits node/changes/tables.npz, in rounds: run the codec, then learn from what it met.

Run: python -m export.changes --data ../shared/data/pictures
"""

import argparse
import time
from pathlib import Path

import numpy as np

from export.changes import fitting, footage, recording, weights
from node.changes import tables
from node.changes.coder import CERTAIN

_STILLS_SHARE = 0.4
_KEPT_PIECES = 20_000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m export.changes", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data/pictures"))
    parser.add_argument("--out", type=Path, default=Path(tables.__file__).with_suffix(".npz"))
    parser.add_argument("--minutes", type=float, nargs="+", default=[2, 4, 8, 16], help="a round")
    parser.add_argument("--rate", type=float, default=2e-3, help="of learning")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--resume", action="store_true", help="start from the shipped tables")
    args = parser.parse_args()

    rng = np.random.default_rng(args.seed)
    cameras = [sorted(folder.iterdir()) for folder in sorted(args.data.glob("timelapse/train/*"))]
    stills = [sorted(folder.iterdir()) for folder in sorted(args.data.glob("train-large/*"))]
    fitted = weights.from_tables(tables.arrays()) if args.resume else weights.initial(rng)
    tables.use(weights.to_tables(fitted, tables.priors() if args.resume else {}))
    record = recording.Record()
    for minutes in args.minutes:
        _gather(record, cameras, stills, 0.4 * 60 * minutes, rng)
        for loss, pieces in (
            (fitting.level_loss, record.levels),
            (fitting.polish_loss, record.polish),
        ):
            del pieces[:-_KEPT_PIECES]
            fitted = fitting.fit(fitted, loss, pieces, 0.3 * 60 * minutes, args.rate)
        stored = weights.to_tables(fitted, _priors(record))
        np.savez_compressed(args.out, allow_pickle=False, **stored)
        tables.use(stored)


def _gather(
    record: recording.Record,
    cameras: list[list[Path]],
    stills: list[list[Path]],
    seconds: float,
    rng: np.random.Generator,
) -> None:
    record.set_flags.clear()
    record.all_flags.clear()
    end = time.process_time() + seconds
    while time.process_time() < end:
        if rng.random() < _STILLS_SHARE:
            paths = stills[rng.integers(len(stills))]
            pictures = footage.from_still(paths[rng.integers(len(paths))], 6, rng)
        else:
            pictures = footage.from_camera(cameras[rng.integers(len(cameras))], 10, rng)
        recording.record(pictures, round(150 * 24 ** rng.random()), record, rng)
    print(f"{len(record.levels)} pieces", flush=True)


def _priors(record: recording.Record) -> dict[str, int]:
    return {
        context: round(CERTAIN * (record.set_flags[context] + 1) / (flags + 2))
        for context, flags in sorted(record.all_flags.items())
        if flags >= 8
    }


if __name__ == "__main__":
    main()
