"""What a site's own model gains over the shipped one, in the weeks after it was trained.

Run: python -m benchmarks.pictures_site
"""

import argparse
import datetime
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np

from basestation.pictures import Decoder
from basestation.pictures.link import over_link
from basestation.support.children import own_program
from basestation.support.sampling import evenly
from benchmarks.pictures_common import load, options
from benchmarks.tables import show
from node.pictures import list_pictures
from node.pictures.dates import picture_time
from node.settings import Sensing

TRAINING_SHARE = 0.8
LEAD_IN = 40


def site(args: argparse.Namespace) -> None:
    """The command gets the earlier days. It is scored on the rest, which it has never opened."""
    folder = args.data / "site" / "growlab1"
    paths, frames = list_pictures([folder]), load(folder)
    days = [datetime.date.fromtimestamp(picture_time(path).time) for path in paths]
    cut = days.index(days[int(TRAINING_SHARE * len(days))])
    decoders = Decoder(), site_model(paths[:cut], args.work)
    print(f"Given {cut} pictures; scored from {days[cut]} to {days[-1]}")
    print(json.dumps(decoders[1].model.manifest))

    def row(title: str, pictures: np.ndarray, sensing: Sensing, method: str, skip: int = 0) -> None:
        before, after = (
            np.array([got.psnr for got in over_link(each, pictures, sensing, method=method)])[skip:]
            for each in decoders
        )
        gain, better = after - before, f"{np.mean(after > before):.0%}"
        show(title, [len(gain), before.mean(), after.mean(), f"{gain.mean():+.2f}", better])

    show("later days", ["pictures", "shipped", "the site's", "gain", "improved"])
    later = frames[cut:]
    for ratio in (20, 100):
        row(f"`auto`, ratio {ratio}", later, Sensing(ratio=ratio), "auto")
    for budget in (51, 222):
        row(f"`auto`, {budget} bytes, alone", later, Sensing(bytes=budget, stills=True), "auto")
        lapse = frames[cut - LEAD_IN :]
        row(f"`auto`, {budget} bytes, time-lapse", lapse, Sensing(bytes=budget), "auto", LEAD_IN)
    few = evenly(later, args.slow)
    for ratio in (20, 100):
        row(f"`engecs`, ratio {ratio}", few, Sensing(ratio=ratio), "engecs")
    row("`engecs`, 222 bytes, alone", few, Sensing(bytes=222, stills=True), "engecs")


def site_model(paths: list[Path], work: Path) -> Decoder:
    pictures, model = work / "pictures", work / "model"
    if not (model / "model.json").exists():
        pictures.mkdir(parents=True, exist_ok=True)
        for path in paths:
            shutil.copyfile(path, pictures / path.name)
        train = own_program("export", "train", pictures, "--out", model, "--minutes", "6", "1", "1")
        subprocess.run(train, check=True)
    return Decoder(model)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--slow", type=int, default=30, help="pictures scored by engecs")
    parser.add_argument("--work", type=Path, default=Path("out/site"), help="keeps the model")
    site(parser.parse_args())


if __name__ == "__main__":
    main()
