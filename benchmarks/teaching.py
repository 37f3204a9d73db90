"""How right canopy cover is by the fixed rule, and by one taught with dabs of a brush.

Run: python -m benchmarks.teaching
"""

import numpy as np
from PIL import Image
from scipy import ndimage

from basestation.kinds.pictures.crop.teaching import Marks, teach
from benchmarks.pictures_common import options
from benchmarks.tables import heading, show
from node.crop.leaves import margin_for

DABS, TRIES = 20, 5


def read(folder):
    return [
        (Image.open(path).convert("RGB"), np.asarray(Image.open(path.with_suffix(".mask.png"))))
        for path in sorted(folder.glob("*.jpg"))
    ]


def dabbed(image, mask, random) -> Marks:
    """Dabs of three pixels by three, at random places where the true mask holds all of one."""

    def dabs(where):
        places = np.flatnonzero(ndimage.minimum_filter(where, 3))
        centres = np.zeros(where.shape, bool)
        centres.flat[random.choice(places, DABS) if len(places) else []] = True
        return ndimage.maximum_filter(centres, 3)

    return Marks(np.asarray(image), dabs(mask), dabs(~mask))


def errors(pictures, leaf) -> np.ndarray:
    """The mean error of cover in points, and the per cent of pixels that are wrong."""
    found = [(margin_for(image, leaf)(np.asarray(image)) > 0, mask) for image, mask in pictures]
    return 100 * np.mean([(abs(a.mean() - b.mean()), (a != b).mean()) for a, b in found], axis=0)


def main() -> None:
    folder, random = options(__doc__).parse_args().data / "masks/wheat", np.random.default_rng(0)
    train, check = read(folder / "train"), read(folder / "check")
    marks = [dabbed(image, mask, random) for image, mask in train]
    rows = {"the fixed rule": errors(check, None)}
    for count in (1, 5, 20):
        some = [random.choice(len(marks), count, replace=False) for _ in range(TRIES)]
        scores = [errors(check, teach([marks[at] for at in places])) for places in some]
        rows[f"taught on {count}"] = np.mean(scores, axis=0)
    rows[f"taught on {len(marks)}"] = errors(check, teach(marks))
    heading("Rule", ["cover, points off", "pixels wrong, %"])
    for name, scores in rows.items():
        show(name, [f"{score:.1f}" for score in scores])


if __name__ == "__main__":
    main()
