"""The Python API. Each case has a process of its own, so that its peak memory is its own."""

import concurrent.futures
import io
import multiprocessing
import time
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.tables import heading, show
from node.encoder import Encoder
from node.pictures import list_pictures, load_picture, open_picture
from node.settings import Sensing


def median_ms(function, arguments) -> float:
    function(arguments[0])
    times = []
    for argument in arguments:
        started = time.process_time()
        function(argument)
        times.append(time.process_time() - started)
    return 1000 * float(np.median(times))


def peak_megabytes(process: int | str = "self") -> int:
    status = Path(f"/proc/{process}/status").read_text()
    return round(int(status.split("VmHWM:")[1].split()[0]) / 1000)


def avif(picture: np.ndarray) -> io.BytesIO:
    Image.fromarray(picture).save(file := io.BytesIO(), "AVIF", quality=35, max_threads=1)
    return file


def encode(photos: Path, sensing: Sensing):
    pictures = [load_picture(path, sensing.size) for path in list_pictures([photos])]
    ours = median_ms(Encoder(sensing).encode, pictures)
    return ours, peak_megabytes(), "AVIF", median_ms(avif, pictures[:5])


def decode(photos: Path, sensing: Sensing):
    """As a time-lapse, timed once the memory has filled."""
    from basestation.pictures import Decoder

    pictures = [load_picture(path, sensing.size) for path in list_pictures([photos])] * 2
    frames = list(map(Encoder(sensing).encode, pictures, range(len(pictures))))
    decoder, scene = Decoder(), None
    for packets in frames[: -5 if sensing.ratio is None else 0]:
        scene = decoder.decode(packets, scene=scene).scene
    ours = median_ms(lambda packets: decoder.decode(packets, scene=scene), frames[-5:])
    files = list(map(avif, pictures[:5]))
    return ours, peak_megabytes(), "AVIF", median_ms(lambda file: Image.open(file).load(), files)


def crop_readings(photo: Path):
    from node.crop import measure

    def plainly(image):
        red, green, blue = np.moveaxis(np.asarray(image, np.float32), -1, 0)
        canopy = (red < 0.95 * green) & (blue < 0.95 * green) & (2 * green - red - blue > 20)
        return canopy.mean(), green.mean() / (red + green + blue).mean()

    images = [open_picture(photo)] * 3
    return median_ms(measure, images), peak_megabytes(), "plain NumPy", median_ms(plainly, images)


def tomograms(count: int):
    from basestation.ect.forward import calibration_readings, sensitivity_matrix
    from basestation.ect.solver import Solver
    from benchmarks.ect_speed import SENSOR, moving_readings, plain_landweber

    empty, full = calibration_readings(SENSOR)
    readings = (moving_readings(count) - empty) / (full - empty)
    ours, peak = median_ms(Solver(SENSOR).solve, [readings] * 5) / count, peak_megabytes()
    sensitivity = sensitivity_matrix(SENSOR)
    step = float(np.linalg.norm(sensitivity, 2) ** -2)
    theirs = median_ms(lambda reading: plain_landweber(sensitivity, reading, step), readings[:5])
    return ours, peak, "Landweber", theirs


def run(inputs) -> None:
    heading("Python, for one frame", ["processor ms", "peak MB", "beside", "ours / theirs"])
    shaped = inputs.sizes(Sensing(bytes=222), Sensing(bytes=2220, size=(200, 200)))
    dense = inputs.sizes(Sensing(ratio=20), Sensing(ratio=20, size=(192, 192)))
    cases = [
        (f"`{call.__name__}`, {_described(sensing)}", call, inputs.photos(30), sensing)
        for call in (encode, decode)
        for sensing in (*shaped, *dense)
    ]
    cases += [
        (f"`crop.measure`, {size} megapixels", crop_readings, inputs.large_photo(size))
        for size in inputs.sizes(1.2, 12)
    ]
    cases += [(f"`Solver.solve`, {n} at once", tomograms, n) for n in inputs.sizes(1, 128, 1280)]
    spawn = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        for title, call, *arguments in cases:
            ours, peak, peer, theirs = pool.submit(call, *arguments).result()
            show(title, [ours, peak, f"{peer}: {theirs:.2f}", f"{ours / theirs:.3g}"])


def _described(sensing: Sensing) -> str:
    how = f"ratio {sensing.ratio}" if sensing.ratio else f"{sensing.bytes} bytes"
    return f"{sensing.size[0]}×{sensing.size[1]}, {how}"
