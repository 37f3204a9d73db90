"""How right canopy cover is by the fixed rule, and by one taught with dabs of a brush.

Run: python -m benchmarks.teaching
"""

import numpy as np
from PIL import Image
from scipy import ndimage

from basestation.kinds.pictures.crop.teaching import START, Marks, fit_logistic, rule_terms, teach
from benchmarks.pictures_common import options
from benchmarks.tables import heading, show
from node.crop.leaves import WEIGHTS, ground_of, margin_for

COUNTS = (1, 5, 20)
DABS, TRIES, SAMPLE, RIDGE = 20, 4, 400, 3.0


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


def with_tray(image, mask):
    """The ground in its left fifth is tinted green."""
    is_tray = ~mask & (np.arange(image.width) < image.width / 5)
    return recoloured(image, is_tray, (0.3, 1, 0.95), 0), mask


def with_pale_leaves(image, mask):
    return recoloured(image, mask, (1.3, 1.1, 1), 25), mask


def recoloured(image, where, gains, lift):
    pixels = np.array(image)
    pixels[where] = (pixels[where] * gains + lift).clip(0, 255)
    return Image.fromarray(pixels)


def fit_start(pictures, random):
    """To whole masks, and then so that it counts as many pixels as they do."""
    terms, answers = [], []
    for image, mask in pictures:
        some = random.choice(mask.size, SAMPLE)
        terms.append(rule_terms(np.asarray(image).reshape(-1, 3)[some], ground_of(image)))
        answers.append(mask.ravel()[some])
    terms, answers = np.vstack(terms), np.concatenate(answers)
    weights = fit_logistic(terms, answers, np.ones(len(answers)), (0.0,) * WEIGHTS, RIDGE)
    weights[0] -= np.quantile(terms @ weights, 1 - answers.mean())
    return tuple(weights.round(2).tolist())


def errors(pictures, leaf) -> np.ndarray:
    """The mean error of cover in points, and the per cent of pixels that are wrong."""
    found = [(margin_for(image, leaf)(np.asarray(image)) > 0, mask) for image, mask in pictures]
    return 100 * np.mean([(abs(a.mean() - b.mean()), (a != b).mean()) for a, b in found], axis=0)


def scores(train, unseen, start, random) -> np.ndarray:
    """By the fixed rule, and taught on each of `COUNTS` pictures."""
    rows = [errors(unseen, None)]
    for count in COUNTS:
        lessons = [random.choice(len(train), count, replace=False) for _ in range(TRIES)]
        rules = [teach([dabbed(*train[at], random) for at in some], start) for some in lessons]
        rows.append(np.mean([errors(unseen, rule) for rule in rules], axis=0))
    return np.array(rows)


def by_halves(plain, scene, random) -> np.ndarray:
    """Taught on one half of `scene`, from a rule fitted to that half of `plain`."""
    halves = [(scene[n::2], scene[1 - n :: 2], fit_start(plain[n::2], random)) for n in (0, 1)]
    return np.mean([scores(*each, random) for each in halves], axis=0)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument(
        "--fit", action="store_true", help="print the rule that teaching starts from"
    )
    args, random = parser.parse_args(), np.random.default_rng(0)
    train, check = (read(args.data / "masks/wheat" / use) for use in ("train", "check"))
    if args.fit:
        return print(fit_start(train, random))
    columns = {
        "check": scores(train, check, START, random),
        "train, by halves": by_halves(train, train, random),
        "… with a green tray": by_halves(train, [with_tray(*each) for each in train], random),
        "… with pale leaves": by_halves(train, [with_pale_leaves(*each) for each in train], random),
    }
    heading("Points off / % of pixels wrong", columns)
    names = ["the fixed rule", *(f"taught on {count}" for count in COUNTS)]
    for name, *cells in zip(names, *columns.values(), strict=True):
        show(name, ["{:.1f} / {:.1f}".format(*cell) for cell in cells])


if __name__ == "__main__":
    main()
