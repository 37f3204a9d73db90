"""How right a drawn region's readings are, and how well a picture knows its own error.

Run: python -m benchmarks.crop
"""

import dataclasses
import itertools

import numpy as np
from PIL import Image, ImageOps
from scipy import stats

from basestation.kinds.pictures.crop.estimate import RegionEstimator
from basestation.pictures import Decoder
from benchmarks.pictures_common import options
from benchmarks.tables import heading, show
from node import crop
from node.encoder import Encoder
from node.packets.trailer import CropReport
from node.pictures import fit_picture, list_pictures, open_picture
from node.settings import Sensing

SETS = {
    "seedlings": ("check/seedlings", True),
    "aberystwyth": ("check/aberystwyth", True),
    "growlab1": ("timelapse/check/growlab1", False),
}
QUARTERS = [(left, top, 0.5, 0.5) for left, top in itertools.product((0, 0.5), repeat=2)]
CASES = {
    "51 bytes": Sensing(bytes=51),
    "222 bytes": Sensing(bytes=222),
    "666 bytes": Sensing(bytes=666),
    "ratio 20": Sensing(ratio=20),
}


def as_run_sends(images: list[Image.Image], sensing: Sensing):
    decoder, encoder, scene = Decoder(), Encoder(sensing), None
    for frame, image in enumerate(images):
        report = CropReport.of(image, {}, sensing.size)
        packets = encoder.encode(fit_picture(image, sensing.size), frame, report)
        result = decoder.decode(packets, scene=scene)
        scene = None if sensing.stills else result.scene
        yield result


def region_errors(images, results, boxes, corrected: bool) -> str:
    errors = []
    for image, result in zip(images, results, strict=True):
        estimator = RegionEstimator(result.picture, result.crop.frame if corrected else None)
        pairs = [(estimator.of(box), crop.measure(image, box)) for box in boxes]
        errors += [(got.cover - true.cover, got.gcc - true.gcc) for got, true in pairs]
    return "{:.1f} / {:.4f}".format(*np.abs(errors).mean(axis=0))


def tracking(images, results) -> str:
    pairs = zip(images, results, strict=True)
    true = [np.sqrt(np.mean((fit_picture(i, (64, 64)) - 1.0 * r.picture) ** 2)) for i, r in pairs]
    expected = [result.error for result in results]
    low, middle, high = np.percentile(np.divide(true, expected), [5, 50, 95])
    return f"{middle:.2f} ({low:.2f} to {high:.2f}), {stats.spearmanr(true, expected)[0]:.2f}"


def main() -> None:
    data, runs = options(__doc__).parse_args().data, {}
    for name, (folder, stills) in SETS.items():
        whole = map(open_picture, list_pictures([data / folder]))
        images = [ImageOps.fit(image, (min(image.size),) * 2) for image in whole]
        for case, sensing in CASES.items():
            results = list(as_run_sends(images, dataclasses.replace(sensing, stills=stills)))
            runs[name, case] = images, results
    heading("Cover in points / GCC", SETS)
    for title, case, boxes, corrected in (
        ("quarters, 222 bytes", "222 bytes", QUARTERS, True),
        ("… when the picture's sides are cut off", "222 bytes", QUARTERS, False),
        (
            "whole picture, 222 bytes, with no reading from the node",
            "222 bytes",
            [crop.WHOLE],
            False,
        ),
        ("quarters, 51 bytes", "51 bytes", QUARTERS, True),
        ("quarters, 666 bytes", "666 bytes", QUARTERS, True),
    ):
        show(title, [region_errors(*runs[name, case], boxes, corrected) for name in SETS])
    print()
    heading("True over expected error", SETS)
    for case in CASES:
        show(case, [tracking(*runs[name, case]) for name in SETS])


if __name__ == "__main__":
    main()
