"""Change frames beside AV1, on time-lapses, with every header counted.

Each frame is confirmed before the next. AV1 is libaom through ffmpeg, in 4:4:4, with no frames
held back. It keeps to the budget only on average, and neither its container nor its first frame
is counted. Run: python -m benchmarks.pictures_changes [FOLDER ...]
"""

import dataclasses
import resource
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from basestation.pictures import Decoder
from basestation.pictures.quality import psnr
from benchmarks import tables
from benchmarks.pictures_common import options, timed
from node import changes
from node.packets.planning import split_budget
from node.pictures import list_pictures, load_picture

SETTLED, FRAMES = 20, 70

_QUANTISERS = (63, 59, 54, 48, 41, 33, 24, 14, 6)
_IVF_HEAD, _IVF_FRAME_HEAD = 32, 12


@dataclasses.dataclass(frozen=True)
class Score:
    size: float
    psnr: float
    encoding_ms: float
    decoding_ms: float = 0
    refiner_gain: float = 0
    least_gain: float = 0


def change_frames(frames: np.ndarray, budget: int, packet: int, decoder: Decoder) -> Score:
    references: dict[int, changes.Reference] = {}
    rows = []
    for number, picture in enumerate(frames):
        (packets, reference), encoding = timed(
            changes.encode, picture, number, references, *split_budget(budget, packet)
        )
        if number >= SETTLED:
            shown, decoding = timed(decoder.decode_change, packets, number, references)
            score = psnr(picture, shown.picture)
            gain = score - psnr(picture, reference.picture)
            rows.append((sum(map(len, packets)), score, encoding, decoding, gain))
        references[number] = reference
        references = {kept: references[kept] for kept in changes.worth_keeping(references)}
    return Score(*np.mean(rows, axis=0).tolist(), min(row[-1] for row in rows))


def av1_at(frames: np.ndarray, quantiser: int) -> tuple[Score, np.ndarray]:
    """The score, and the decoded frames."""
    _, height, width, _ = frames.shape
    raw = "-f rawvideo -pix_fmt rgb24"
    before = _children_ms()
    video = _ffmpeg(
        f"{raw} -s {width}x{height} -i - -pix_fmt yuv444p -threads 1 -c:v libaom-av1"
        f" -crf {quantiser} -qmin {quantiser} -qmax {quantiser} -b:v 0"
        " -lag-in-frames 0 -cpu-used 4 -g 999 -f ivf -",
        frames.tobytes(),
    )
    each_ms = (_children_ms() - before) / len(frames)
    sizes, place = [], _IVF_HEAD
    while place < len(video):
        sizes.append(int.from_bytes(video[place : place + 4], "little"))
        place += _IVF_FRAME_HEAD + sizes[-1]
    pixels = _ffmpeg(f"-i - -sws_flags accurate_rnd+full_chroma_int {raw} -", video)
    shown = np.frombuffer(pixels, np.uint8).reshape(frames.shape)
    scores = [psnr(*pair) for pair in zip(frames[SETTLED:], shown[SETTLED:], strict=True)]
    return Score(float(np.mean(sizes[SETTLED:])), float(np.mean(scores)), each_ms), shown


def av1(frames: np.ndarray, budgets: Sequence[int]) -> list[Score]:
    """Interpolated, in the logarithm of size, between the quantisers on each side of a budget."""

    @cache
    def at(place: int) -> Score:
        return av1_at(frames, _QUANTISERS[place])[0]

    results = []
    for budget in budgets:
        places = range(1, len(_QUANTISERS))
        finer = next((place for place in places if at(place).size >= budget), places[-1])
        low, high = (np.array(dataclasses.astuple(at(place))) for place in (finer - 1, finer))
        share = np.log(budget / low[0]) / np.log(high[0] / low[0])
        results.append(Score(budget, *(low + share * (high - low))[1:].tolist()))
    return results


def _ffmpeg(arguments: str, data: bytes) -> bytes:
    command = ["ffmpeg", "-v", "error", *arguments.split()]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def _children_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (usage.ru_utime + usage.ru_stime)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="default: the check time-lapse")
    parser.add_argument("--size", type=int, nargs=2, default=(256, 256), metavar=("W", "H"))
    parser.add_argument("--bytes", type=int, nargs="+", default=(222, 666, 2220))
    parser.add_argument("--packet", type=int, default=222)
    args, decoder = parser.parse_args(), Decoder()

    columns = ["bytes", "ours, dB", "AV1, dB", "lead", "encoding, ms", "AV1's", "decoding, ms"]
    tables.heading("Camera", [*columns, "refiner's gain, dB", "its least"])
    for folder in args.folders or [args.data / "timelapse/check/growlab1"]:
        paths = list_pictures([folder])[:FRAMES]
        frames = np.stack([load_picture(path, tuple(args.size)) for path in paths])
        for budget, peer in zip(args.bytes, av1(frames, args.bytes), strict=True):
            ours = change_frames(frames, budget, args.packet, decoder)
            times = map(round, (ours.encoding_ms, peer.encoding_ms, ours.decoding_ms))
            quality = ours.psnr, peer.psnr, ours.psnr - peer.psnr
            tables.show(folder.name, [budget, *quality, *times, ours.refiner_gain, ours.least_gain])


if __name__ == "__main__":
    main()
