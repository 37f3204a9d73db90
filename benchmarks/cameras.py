"""What a 12-megapixel picture costs a node, and what a season's card costs to import.

python -m benchmarks.cameras PICTURE
"""

import contextlib
import io
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from node.crop import WHOLE
from node.encoder import Encoder
from node.originals.card import Entry, Setup
from node.originals.keeper import Keeper
from node.packets.trailer import CropReport
from node.pictures import decode_picture, fit_picture, open_picture
from node.settings import Sensing
from node.transport.clock import Moment

SENSOR, SENT = (4056, 3040), (74, 55)
SETUP = Setup("cam", WHOLE, ())


def cpu_ms(call: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return 1000 * statistics.median(times)


def large_jpeg(source: Path) -> bytes:
    """Enlarged, with noise so that it is as hard to decode as a real one."""
    pixels = np.asarray(open_picture(source).resize(SENSOR))
    noise = np.random.default_rng(0).integers(-6, 7, (*pixels.shape[:2], 1), np.int16)
    file = io.BytesIO()
    Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=93)
    return file.getvalue()


def time_the_steps(data: bytes, scratch: Path) -> None:
    image = decode_picture(data, "")
    picture, encoder = fit_picture(image, SENT), Encoder(Sensing(size=SENT))
    keeper = Keeper(scratch / "steps", SETUP, 1e9, 0)
    entries = (Entry(1, number, Moment.ago(0), [b""]) for number in range(5))
    steps = {
        "decode": lambda: decode_picture(data, ""),
        "cover and greenness": lambda: CropReport.of(image, {}, SENT),
        "resize": lambda: fit_picture(image, SENT),
        "encode": lambda: encoder.encode(picture),
        "keep the original": lambda: keeper.keep(next(entries), data, False),
    }
    print(f"a JPEG of {len(data) / 1e6:.1f} MB")
    for name, step in steps.items():
        print(f"{name}: {cpu_ms(step):.0f} ms")


def peak_memory(folder: Path, state: Path, *options: str) -> None:
    from tests.capturing import capture

    count = len(capture(state, "--camera", folder, *options).frames)
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    print(f"peak memory over {count} pictures {' '.join(options)}: {int(peak) / 1e3:.0f} MB")


def time_the_import(source: Path, count: int, scratch: Path) -> None:
    from basestation.config import load_config
    from basestation.data_folder import open_store
    from basestation.originals.filling import Filling
    from basestation.originals.reader import open_card

    picture, encoder = fit_picture(open_picture(source), (64, 64)), Encoder(Sensing())
    frames = [encoder.encode(picture, number) for number in range(256)]
    (data := scratch / str(count)).mkdir()
    with contextlib.closing(Keeper(data / "card", SETUP, 1e8, 0)) as keeper:
        small = io.BytesIO()
        Image.fromarray(picture).save(small, "JPEG")
        for number in range(count):
            entry = Entry(10**6, number, Moment.ago(count - number), frames[number % 256])
            keeper.keep(entry, small.getvalue(), False)
    with open_store(data, create=True) as db:
        for which in ("all lost", "again"):
            started = time.process_time()
            with open_card(data / "card") as card:
                Filling(db, load_config(None, {"data": data}), card, "cam").fill(card.frames)
            spent = 1000 * (time.process_time() - started) / count
            print(f"filling from {count} frames, {which}: {spent:.2f} ms a frame")


def main(source: Path) -> None:
    data = large_jpeg(source)
    with tempfile.TemporaryDirectory() as name:
        time_the_steps(data, scratch := Path(name))
        (folder := scratch / "pictures").mkdir()
        for number in range(4):
            (folder / f"{number}.jpg").write_bytes(data)
        for options in ((), ("--crop", "0.05,0.05,0.9,0.9")):
            arguments = (folder, scratch / f"state{len(options)}", *options)
            child = multiprocessing.get_context("spawn").Process(target=peak_memory, args=arguments)
            child.start()
            child.join()
        for count in (1000, 10_000):
            time_the_import(source, count, scratch)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
