"""Fits node/changes/tables.npz: `start` once, then `record` and each network in rounds.

`record` runs the codec on training pictures, keeps what it met and counts its flags. The steps
`coarse`, `fine` and `polish` each fit that network to the newest records.
Run: python -m export.changes STEP --records DIR
"""

import argparse
import time
from pathlib import Path

import numpy as np

from export.changes import footage, recording, weights
from node.changes import tables

_STILLS_SHARE = 0.4
_MOST_PIECES = 24_000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m export.changes", description=__doc__)
    parser.add_argument("step", choices=["start", "record", *weights.NETWORKS])
    parser.add_argument("--records", type=Path, required=True, metavar="DIR")
    parser.add_argument("--data", type=Path, default=Path("../shared/data/pictures"))
    parser.add_argument("--tables", type=Path, default=Path(tables.__file__).with_suffix(".npz"))
    parser.add_argument("--minutes", type=float, default=3, help="of processor time")
    parser.add_argument("--rate", type=float, default=1.5e-3, help="of learning")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    rng, seconds = np.random.default_rng(args.seed), 60 * args.minutes
    if args.step == "start":
        np.savez_compressed(args.tables, allow_pickle=False, **weights.initial(rng))
        return
    tables.use(dict(np.load(args.tables)))
    if args.step == "record":
        record = _record(args.data, seconds, rng)
        record.save(args.records, str(args.seed))
        news = weights.priors(record.set_flags, record.all_flags)
    else:
        from export.changes import fitting

        pieces = recording.newest_pieces(args.records, args.step, _MOST_PIECES)
        start = weights.from_tables(tables.arrays(), args.step)
        news = weights.to_tables(fitting.fit(args.step, start, pieces, seconds, args.rate))
    np.savez_compressed(args.tables, allow_pickle=False, **dict(np.load(args.tables)) | news)


def _record(data: Path, seconds: float, rng: np.random.Generator) -> recording.Record:
    cameras, stills = (
        [sorted(folder.iterdir()) for folder in sorted(data.glob(pattern))]
        for pattern in ("timelapse/train/*", "train-large/*")
    )
    record, end = recording.Record(), time.process_time() + seconds
    while time.process_time() < end:
        if rng.random() < _STILLS_SHARE:
            paths = stills[rng.integers(len(stills))]
            pictures = footage.from_still(paths[rng.integers(len(paths))], 6, rng)
        else:
            pictures = footage.from_camera(cameras[rng.integers(len(cameras))], 10, rng)
        record.add(pictures, round(150 * 24 ** rng.random()), rng)
    return record


if __name__ == "__main__":
    main()
