"""Processor time on the picture path, on one thread, each figure beside its peer.

Run: OPENBLAS_NUM_THREADS=1 python -m benchmarks.pictures_speed
"""

import json
import math
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from PIL import Image

from basestation.pictures import Decoder
from basestation.pictures.latent_search import LATENTS, STEPS, search
from basestation.pictures.quality import to_signed
from basestation.pictures.search_matrix import SearchMatrix
from basestation.support.runtime import onnxruntime
from benchmarks.pictures_common import load, options, published, timed
from benchmarks.tables import show
from node.encoder import Encoder
from node.pictures import load_picture
from node.sensing import dense
from node.settings import Sensing

RATIOS = (10, 20, 50, 100)
SIZES = (((64, 64), 222), ((64, 64), 666), ((256, 256), 2220), ((640, 480), 10000))


def median_time(function: Callable[..., object], arguments: list) -> float:
    function(arguments[0])
    return float(np.median([timed(function, argument)[1] for argument in arguments]))


def beside_tensorflow(decoder: Decoder, pictures: np.ndarray) -> float:
    """Prints the dense table, and returns the ms of Algorithm 1's one run at ratio 20."""
    os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1")
    engines, rows = (Decoder(backend="tf").engine, decoder.engine), []
    for ratio in RATIOS:
        matrix = SearchMatrix(
            dense.matrix_rows(0, 0, round(dense.TILE_VALUES / ratio)).astype("f4")
        )
        objective = published(matrix, matrix.exact @ to_signed(pictures[0]).ravel())
        start = np.random.default_rng(0).normal(size=(1, 100))
        theirs, ours = (
            median_time(partial(search, e, objective, start), [50] * 5) for e in engines
        )
        run = timed(search, engines[0], objective, start, STEPS)[1]
        encode = Encoder(Sensing(ratio=ratio)).encode
        node, frames = median_time(encode, list(pictures)), list(map(encode, pictures))
        avif = median_time(partial(save_avif, 6), list(map(Image.fromarray, pictures)))
        auto = median_time(decoder.decode, frames)
        starts = median_time(partial(decoder.decode, method="engecs"), frames[:3])
        step = theirs / 50, ours / 50, theirs / ours
        rows.append((*step, run, starts, run / starts, auto, run / auto, node, avif, avif / node))
    show("ms, at ratio", RATIOS)
    titles = "step, TensorFlow", "step, ONNX", "ratio", "500 steps, TensorFlow", "`engecs`", "ratio"
    titles += "`auto`", "ratio", "node", "AVIF", "ratio"
    for title, values in zip(titles, zip(*rows, strict=True), strict=True):
        show(title, values)
    return rows[RATIOS.index(20)][3]


def shaped(decoder: Decoder, camera: Path, algorithm_1: float) -> None:
    titles = "node", "AVIF, speed 6", "AVIF, speed 4", "station, alone", "station, full memory"
    show("ms, at size and bytes", [*titles, "500 steps / alone", "500 steps / full memory"])
    for size, budget in SIZES:
        pictures, sensing = list(load(camera, size)[:45]), Sensing(bytes=budget, size=size)
        node = median_time(Encoder(sensing).encode, pictures[:15])
        images = [Image.fromarray(picture) for picture in pictures[:3]]
        avif = [median_time(partial(save_avif, speed), images) for speed in (6, 4)]
        frames = list(map(Encoder(sensing).encode, pictures, range(len(pictures))))
        alone, scene = median_time(decoder.decode, frames[:5]), None
        for frame in frames[:-5]:
            scene = decoder.decode(frame, "auto", scene).scene
        full = median_time(partial(decoder.decode, scene=scene), frames[-5:])
        times = [node, *avif, alone, full, algorithm_1 / alone, algorithm_1 / full]
        show(f"{size[0]}×{size[1]}, {budget}", times)


def save_avif(speed: int, image: Image.Image) -> None:
    image.save(os.devnull, "AVIF", quality=35, speed=speed, max_threads=1)


def count_flops(graph: Path, inputs: dict[str, np.ndarray]) -> int:
    """Two for each multiply-add of a convolution or matrix product, in the graph as it is saved."""
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.add_session_config_entry("session.disable_prepacking", "1")  # It hides the shapes.
    with tempfile.TemporaryDirectory() as folder:
        settings.enable_profiling, settings.profile_file_prefix = True, f"{folder}/run"
        session = onnxruntime.InferenceSession(graph, settings)
        session.run(None, inputs)
        events = json.loads(Path(session.end_profiling()).read_bytes())
    total = 0
    for node in (event["args"] for event in events if event["cat"] == "Node"):
        tensors = node["output_type_shape"][:1] + node["input_type_shape"]
        result, *given = (shape for tensor in tensors for shape in tensor.values())
        match node["op_name"]:
            case "Conv":
                total += math.prod(result + given[1][1:])
            case "ConvTranspose":
                total += math.prod(given[0] + given[1][1:])
            case "MatMul" | "Gemm":
                total += math.prod(result) * given[0][-1]
    return 2 * total


def networks(decoder: Decoder, camera: Path) -> None:
    """Each network, on the inputs that the decoder gives it, beside a large matrix product."""
    model, square = decoder.model, np.ones((1024, 1024), np.float32)
    peak = 2 * len(square) ** 3 / median_time(square.__matmul__, [square] * 9) / 1e6
    show(f"matrix product: {peak:.0f} GFLOP/s", ["MFLOP", "ms", "GFLOP/s", "share of that"])

    def given(network: str, **sensing: Any) -> dict[str, Any]:
        settings = Sensing(**sensing)
        packets = Encoder(settings).encode(load_picture(min(camera.iterdir()), settings.size))
        with mock.patch.object(model, "run", wraps=model.run) as run:
            decoder.decode(packets)
        return dict(call.args for call in run.call_args_list)[network]

    tile, latent = given("dense_refiner", ratio=20), np.ones((1, LATENTS))
    for network, case, inputs in (
        ("shaped_refiner", "64×64", given("shaped_refiner")),
        ("shaped_refiner", "640×480", given("shaped_refiner", size=(640, 480))),
        ("dense_refiner", "ratio 20", tile),
        ("dense_refiner", "16 tiles", given("dense_refiner", ratio=20, size=(256, 256))),
        ("encoder", "1 tile", {"picture": tile["prior"]}),
        ("generator", "1 tile", {"latent": latent}),
    ):
        floats = {name: np.asarray(value, np.float32) for name, value in inputs.items()}
        work = count_flops(model.folder / f"{network}.onnx", floats) / 1e6
        spent = median_time(partial(model.run, network), [floats] * (3 if work > 1000 else 20))
        show(f"{network}, {case}", [round(work), spent, work / spent, work / spent / peak])


def main() -> None:
    data, decoder = options(__doc__).parse_args().data, Decoder()
    camera = data / "timelapse/check/growlab1"
    algorithm_1 = beside_tensorflow(decoder, load(data / "check/seedlings")[:20])
    shaped(decoder, camera, algorithm_1)
    networks(decoder, camera)


if __name__ == "__main__":
    main()
