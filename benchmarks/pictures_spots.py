"""Invented colour on every scoring set, for every refiner. Fails if any picture has too much.

Run: python -m benchmarks.pictures_spots
"""

import dataclasses
import sys
from unittest import mock

import numpy as np

from basestation.pictures import Decoder, quality
from basestation.pictures.link import over_link
from basestation.pictures.spots import MOST_INVENTED, invented_colour
from benchmarks.pictures_common import load, options
from benchmarks.tables import heading, show
from node.settings import Sensing

STILLS = ("check/seedlings", "check/aberystwyth", "check/beans")
TIME_LAPSES = ("timelapse/check/growlab1", "site/growlab1")
CASES = {
    "shaped, 64×64, 51 bytes": Sensing(bytes=51),
    "shaped, 64×64, 222 bytes": Sensing(bytes=222),
    "shaped, 128×128, 666 bytes": Sensing(bytes=666, size=(128, 128)),
    "shaped, 256×256, 2,220 bytes": Sensing(bytes=2220, size=(256, 256)),
    "change, 256×256, 222 bytes": Sensing(bytes=222, size=(256, 256), changes=True),
    "change, 256×256, 2,220 bytes": Sensing(bytes=2220, size=(256, 256), changes=True),
    "dense, 64×64, ratio 10": Sensing(ratio=10),
    "dense, 64×64, ratio 50": Sensing(ratio=50),
}
FRAMES = 150


def score(decoder: Decoder, pictures: np.ndarray, sensing: Sensing) -> tuple[float, float]:
    """The most invented colour in any picture, and the mean PSNR."""
    arrived = list(over_link(decoder, pictures, sensing))
    worst = max(invented_colour(pictures[got.frame], got.picture) for got in arrived)
    return worst, float(np.mean([got.psnr for got in arrived]))


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", default="", metavar="WORD", help="the cases that start with it")
    args, decoder, worst = parser.parse_args(), Decoder(), 0.0
    heading("Invented colour / the bound's gain in dB", STILLS + TIME_LAPSES)
    for title, case in CASES.items():
        if not title.startswith(args.only):
            continue
        cells = []
        for name in STILLS + TIME_LAPSES:
            # As change frames, stills are a new scene each time, which is the hardest case.
            sensing = dataclasses.replace(case, stills=name in STILLS and not case.changes)
            pictures = load(args.data / name, sensing.size)[
                : FRAMES * 128 // max(128, *sensing.size)
            ]
            invented, bounded = score(decoder, pictures, sensing)
            with mock.patch.object(quality, "without_new_spots", lambda _, refined: refined):
                _, free = score(decoder, pictures, sensing)
            cells.append(f"{invented:.0f} / {bounded - free:+.2f}")
            worst = max(worst, invented)
        show(title, cells)
    if worst > MOST_INVENTED:
        sys.exit(f"a picture has {worst:.1f} grey levels of invented colour, over {MOST_INVENTED}")


if __name__ == "__main__":
    main()
