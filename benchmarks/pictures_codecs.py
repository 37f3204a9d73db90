"""Still and video codecs, run as generously as we know how.

They may take any size and quality, are tuned for PSNR, and their containers are not counted.
Video is held to the budget on average only.
"""

import bisect
import contextlib
import io
import itertools
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache

import av
import numpy as np
from PIL import Image

from basestation.pictures.quality import psnr

STILL_OPTIONS: dict[str, dict] = {
    "JPEG": {"optimize": True},
    "WEBP": {"method": 6},
    "AVIF": {"speed": 5, "max_threads": 1, "advanced": {"tune": "psnr"}},
}
VIDEO_CODECS = {"x264": "libx264", "VP9": "libvpx-vp9"}
SETTLED = 20  # frames

_STILL_SCALES = (0.125, 0.25, 0.375, 0.5, 0.75, 1)
_QUALITIES = range(0, 97, 3)
_VIDEO_SCALES = (0.375, 0.625, 1)
_KEY_INTERVALS = (5, 20, 100, 1000)
_QUANTISERS = {"x264": (30, 35, 40, 45, 51), "VP9": (30, 42, 51, 58, 63)}


def encode_still(image: Image.Image, codec: str, quality: int, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, codec, quality=quality, **(STILL_OPTIONS[codec] | options))
    return file.getvalue()


def _payload(data: bytes, codec: str) -> int:
    if codec == "AVIF":
        return len(data) - data.index(b"mdat") - 4
    return len(data) - (30 if codec == "WEBP" else data.index(b"\xff\xda") + 16)


def _resized(picture: np.ndarray, side: float) -> Image.Image:
    return Image.fromarray(picture).resize((int(side), int(side)), Image.Resampling.LANCZOS)


def flat_psnr(picture: np.ndarray) -> float:
    return psnr(picture, picture.mean(axis=(0, 1)))


def best_still(picture: np.ndarray, codec: str) -> Callable[[int], float]:
    """The best PSNR that `codec` reaches on a square picture, as a function of the budget."""

    @cache
    def encoded(scale: float, quality: int) -> bytes:
        return encode_still(_resized(picture, scale * len(picture)), codec, quality)

    @cache
    def within(budget: int) -> float:
        scores = [flat_psnr(picture)]
        for scale in _STILL_SCALES:
            if not 0.1 < 8 * budget / (scale * len(picture)) ** 2 < 9:
                continue  # no codec is at its best so starved, or so small
            fitting = bisect.bisect(
                _QUALITIES, budget, key=lambda q, scale=scale: _payload(encoded(scale, q), codec)
            )
            if fitting:
                small = Image.open(io.BytesIO(encoded(scale, _QUALITIES[fitting - 1])))
                scores.append(psnr(picture, np.asarray(_resized(np.asarray(small), len(picture)))))
        return max(scores)

    return within


def _encode_video(
    frames: np.ndarray, codec: str, side: int, quantiser: int, interval: int
) -> tuple[list[bytes], bytes | None]:
    encoder = av.CodecContext.create(VIDEO_CODECS[codec], "w")
    encoder.width = encoder.height = side
    encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1, 25), 1
    options = {"g": interval, "flags": "+global_header"}
    if codec == "x264":
        options |= {"qp": quantiser, "bf": 0, "preset": "slower", "tune": "psnr,zerolatency"}
    else:
        options |= {"qmin": quantiser, "qmax": quantiser, "lag-in-frames": 0, "cpu-used": 1}
        options |= {"crf": quantiser, "b": 0, "error-resilient": int(interval < len(frames))}
    encoder.options = {name: str(value) for name, value in options.items()}
    packets = []
    for number, picture in enumerate(frames):
        frame = av.VideoFrame.from_image(_resized(picture, side))
        frame.pts = number
        packets += encoder.encode(frame)
    return [bytes(packet) for packet in packets + encoder.encode()], encoder.extradata


def _decode_video(
    frames: np.ndarray, codec: str, packets: list[bytes], header: bytes | None, loss: float
) -> float:
    """The mean PSNR of the frames that arrive. The decoder conceals what it can."""
    decoder = av.CodecContext.create("h264" if codec == "x264" else "vp9", "r")
    decoder.extradata, decoder.thread_count = header, 1
    decoder.options = {"flags": "+low_delay+output_corrupt"}
    shown, scores = np.full_like(frames[0], 128), []
    for number in np.flatnonzero(np.random.default_rng(0).random(len(frames)) >= loss):
        with contextlib.suppress(av.FFmpegError):
            for frame in decoder.decode(av.Packet(packets[number])):
                flags = av.video.reformatter.Interpolation
                exact = flags.LANCZOS | flags.ACCURATE_RND | flags.FULL_CHR_H_INT
                small = frame.to_ndarray(format="rgb24", interpolation=exact)
                shown = np.asarray(_resized(small, len(shown)))
        if number >= SETTLED:
            scores.append(psnr(frames[number], shown))
    return float(np.mean(scores))


def best_video(
    frames: np.ndarray, codec: str, budgets: Sequence[int], losses: Sequence[float]
) -> np.ndarray:
    """[losses, budgets]: PSNR at the best size and key-frame interval, between quantisers."""
    best = np.full((len(losses), len(budgets)), np.nan)
    for scale, interval in itertools.product(_VIDEO_SCALES, _KEY_INTERVALS):
        side = int(scale * frames.shape[1])
        runs = [_encode_video(frames, codec, side, q, interval) for q in _QUANTISERS[codec][::-1]]
        sizes = np.log([np.mean([len(p) for p in packets[SETTLED:]]) for packets, _ in runs])
        for row, loss in zip(best, losses, strict=True):
            scores = [_decode_video(frames, codec, *run, loss) for run in runs]
            row[:] = np.fmax(row, np.interp(np.log(budgets), sizes, scores, left=np.nan))
    return best
