"""Change frames beside shaped ones on a radio that loses packets both ways.

A real node and a real station run on a simulated clock: twelve hourly pictures a day, EU868 at
SF7, 30 s of airtime and 10 downlinks a day. A picture that never comes is scored by the one
before it, which is what the page shows. Run: python -m benchmarks.radio_changes [FOLDER ...]
"""

import tempfile
from pathlib import Path

import numpy as np
import pytest

from basestation.pictures.quality import psnr
from benchmarks import tables
from benchmarks.pictures_changes import FRAMES, SETTLED
from benchmarks.pictures_common import options
from node.pictures import list_pictures, load_picture
from node.support.clock import DAY
from tests.lorawan.field import HOUR, Field

_A_DAY, _SIZE = 12, (256, 256)


def run(
    frames: list[np.ndarray], budget: int, loss: float, changes: bool, seed: int
) -> list[float]:
    """Mean dB, the share that came, and airtime and downlinks a day, once it has settled."""
    sensing = f'size = "{_SIZE[0]}x{_SIZE[1]}", bytes = {budget}, expect_loss = {loss}'
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        downlinks = 10 if changes else 0
        site = Field(Path(folder), patch, f"sensing = {{ {sensing} }}", loss, seed, downlinks)
        for number, frame in enumerate(frames, 1):
            site.photograph(frame, HOUR if number % _A_DAY else DAY - (_A_DAY - 1) * HOUR)
        came = site.pictures()
    scored = range(SETTLED, len(frames))
    shown = (np.asarray(came[max(each for each in came if each <= n)]) for n in scored)
    days = len(frames) // _A_DAY - 1
    return [
        float(np.mean([psnr(frames[n], each) for n, each in zip(scored, shown, strict=True)])),
        float(np.mean([n in came for n in scored])),
        sum(each.airtime for each in site.radio.sent if 1 <= each.when / DAY < days + 1) / days,
        sum(1 <= when / DAY < days + 1 for when in site.radio.downlinks) / days,
    ]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="default: the check time-lapse")
    parser.add_argument("--bytes", type=int, default=1332, help="on the air, for each picture")
    parser.add_argument("--loss", type=float, default=0.2)
    parser.add_argument("--seed", type=int, default=0, help="of the losses")
    args = parser.parse_args()

    tables.heading("Camera", ["frames", "dB", "share that came", "airtime, s", "downlinks"])
    for folder in args.folders or [args.data / "timelapse/check/growlab1"]:
        frames = [load_picture(path, _SIZE) for path in list_pictures([folder])[:FRAMES]]
        for way, changes in (("change", True), ("shaped", False)):
            tables.show(folder.name, [way, *run(frames, args.bytes, args.loss, changes, args.seed)])


if __name__ == "__main__":
    main()
