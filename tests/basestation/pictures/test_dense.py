import shutil
import subprocess
import sys

import numpy as np
import pytest

from basestation.pictures import Decoder
from basestation.pictures.dense import DenseDecoder, read_tiles
from basestation.pictures.gaussian_prior import Operator
from basestation.pictures.latent_search import Objective, search
from basestation.pictures.model import FLOAT_SEARCH_STEP, SEARCH_STEP, SHIPPED
from basestation.pictures.operator_cache import OperatorCache
from basestation.pictures.quality import psnr, to_bytes, to_signed
from basestation.pictures.search_matrix import SearchMatrix
from basestation.support.runtime import CUDA, onnxruntime
from node.encoder import Encoder
from node.errors import SparsefieldError
from node.packet import parse
from node.pictures import list_pictures, load_picture
from node.sensing import dense
from node.settings import Sensing
from tests.scenes import bed_picture


@pytest.fixture(scope="module")
def steps(decoder):
    return DenseDecoder(decoder.model, decoder.engine)


def measured(picture, ratio, **options):
    return Encoder(Sensing(ratio=ratio, size=picture.shape[1::-1], **options)).encode(picture)


def test_more_measurements_give_a_better_picture(decoder):
    picture = bed_picture()
    scores = [psnr(picture, decoder.decode(measured(picture, r)).picture) for r in (100, 20, 5)]
    assert np.diff(scores).min() > 2


@pytest.mark.parametrize("seed", [0, 4321])
def test_the_refiner_beats_the_closed_form_with_any_seed(decoder, steps, seed):
    picture = bed_picture()
    packets = measured(picture, 20, seed=seed)
    tile = read_tiles([parse(packet) for packet in packets])[0]
    plain = to_bytes(steps.closed_form(tile, np.zeros((1, 64, 64, 3), np.float32)).picture)
    assert psnr(picture, decoder.decode(packets).picture) > psnr(picture, plain) + 0.4


def test_each_packet_gives_a_picture_and_all_give_the_best(decoder):
    picture = bed_picture()
    packets = measured(picture, 20)
    whole = decoder.decode(packets[::-1] + packets)
    flat = psnr(picture, picture.mean(axis=(0, 1)))
    assert whole.arrived == 1
    for packet in packets:
        part = decoder.decode([packet])
        assert part.arrived == 1 / len(packets)
        assert flat + 1.5 < psnr(picture, part.picture) < psnr(picture, whole.picture)


@pytest.mark.parametrize("size", [(32, 32), (100, 70)])
def test_other_sizes_are_tiled(decoder, size):
    picture = bed_picture(size=size)
    flat = psnr(picture, picture.mean(axis=(0, 1)))
    assert psnr(picture, decoder.decode(measured(picture, 10)).picture) > flat + 3


def test_tiles_come_out_together_as_each_does_alone(steps):
    packets = [parse(packet) for packet in measured(bed_picture(size=(192, 64)), 30)]
    del packets[len(packets) // 2]
    together = np.hsplit(steps.estimate(packets, "auto").picture, 3)
    for index, tile in read_tiles(packets).items():
        (alone,) = steps.refine([tile], [steps.prior(tile)])
        assert np.allclose(together[index], alone.picture, atol=2e-3)


def test_engecs_gives_a_flat_picture_about_its_colour(decoder):
    picture = np.full((64, 64, 3), 130, np.uint8)
    assert psnr(picture, decoder.decode(measured(picture, 50), "engecs").picture) > 25


@pytest.mark.parametrize("level", [0, 130, 255])
@pytest.mark.parametrize("sensing", [Sensing(ratio=50), Sensing(bytes=666)])
def test_a_flat_picture_stays_flat(decoder, level, sensing):
    picture = np.full((64, 64, 3), level, np.uint8)
    assert psnr(picture, decoder.decode(Encoder(sensing).encode(picture)).picture) > 45


def test_auto_is_ahead_of_engecs_on_a_noisy_real_picture(decoder, shared_data):
    picture = load_picture(list_pictures([shared_data / "pictures/check/seedlings"])[0])
    noisy = to_bytes(to_signed(picture) + np.random.default_rng(0).normal(0, 0.2, picture.shape))
    packets = measured(noisy, 50)
    auto, engecs = (psnr(picture, decoder.decode(packets, m).picture) for m in ("auto", "engecs"))
    assert auto > engecs > psnr(picture, picture.mean(axis=(0, 1)))


def test_a_picture_that_the_generator_can_draw_is_lifted_by_it(decoder, steps):
    latent = decoder.model.run("encoder", {"picture": to_signed(bed_picture())[None]})
    picture = to_bytes(decoder.engine.generate(latent)[0])
    tile = read_tiles([parse(packet) for packet in measured(picture, 50)])[0]
    prior = steps.prior(tile)
    with_prior, without = (
        to_bytes(steps.refine([tile], [p])[0].picture) for p in (prior, 0 * prior)
    )
    assert psnr(picture, with_prior) > psnr(picture, without) + 1


def objective():
    matrix = SearchMatrix(dense.matrix_rows(0, 0, 200).astype(np.float32))
    measured = matrix.exact @ to_signed(bed_picture()).ravel()
    return Objective(matrix, measured, np.full(200, 1 / 200), alpha=0.1, beta=0.1)


@pytest.mark.parametrize("graph", [SEARCH_STEP, FLOAT_SEARCH_STEP])
def test_the_exported_gradient_is_that_of_equation_9(decoder, graph):
    problem, latent = objective(), np.random.default_rng(0).normal(size=(1, 100))

    def loss(z):
        picture = decoder.engine.generate(z).ravel().astype(float)
        residual = problem.matrix.exact @ picture - problem.measured
        return np.mean(residual**2 + 0.1 * np.abs(residual)) + 0.1 * np.sum(z**2)

    given = vars(problem) | {"matrix": 0, "sensing": problem.matrix.exact, "rate": 0}
    given |= {"latent": latent, "mean": 0 * latent, "square": 0 * latent}
    given = {name: np.asarray(value, "f4") for name, value in given.items()}
    given |= problem.matrix.rounded
    session = decoder.model.session(graph)
    inputs = {each.name: given[each.name] for each in session.get_inputs()}
    gradient = 10 * session.run(["next_mean"], inputs)[0][0]
    slopes = [(loss(latent + step) - loss(latent - step)) / 0.02 for step in 0.01 * np.eye(100)]
    assert np.linalg.norm(gradient - slopes) < 0.03 * np.linalg.norm(slopes)


@pytest.mark.parametrize("drawable", [False, True])
def test_engecs_fits_as_closely_as_the_generator_deserves(decoder, steps, drawable):
    picture = bed_picture()
    if drawable:
        latent = decoder.model.run("encoder", {"picture": to_signed(picture)[None]})
        picture = to_bytes(decoder.engine.generate(latent)[0])
    tile = read_tiles([parse(packet) for packet in measured(picture, 80)])[0]
    wrong_misfit = 1000 if drawable else 0.1
    matrix, start = steps.operator(tile).for_search, np.zeros((1, 100))
    problem = Objective.likeliest(matrix, steps.with_means(tile), wrong_misfit)
    fixed = decoder.engine.generate(search(decoder.engine, problem, start, 500))[0]
    assert psnr(picture, to_bytes(steps.engecs(tile).picture)) > psnr(picture, to_bytes(fixed)) + 1


def test_tensorflow_takes_over_and_finds_the_same_picture(decoder, tmp_path, caplog):
    step = shutil.copytree(SHIPPED, tmp_path / "model") / "search_step.onnx"
    step.unlink()
    assert Decoder(tmp_path / "model").engine.name == "tf"
    step.write_bytes(b"not a graph")
    fallback = Decoder(tmp_path / "model")
    assert fallback.engine.name == "tf"
    assert "search_step.onnx" in caplog.text and "TensorFlow takes over" in caplog.text
    start = np.random.default_rng(0).normal(size=(1, 100))
    ours, theirs = (
        to_bytes(each.engine.generate(search(each.engine, objective(), start, 60)))
        for each in (decoder, fallback)
    )
    assert psnr(ours, theirs) > 40


def test_tensorflow_is_not_imported_otherwise():
    code = (
        "import sys; from basestation.pictures import Decoder;"
        f"Decoder().decode({measured(bed_picture(), 100)}); print('tensorflow' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_the_operator_cache_keeps_to_its_bound(decoder):
    rows = np.arange(20)
    one = Operator.build(dense.matrix_rows(0, 0, 20).astype("f4"), decoder.model.spectrum).nbytes
    cache = OperatorCache(decoder.model.spectrum, limit_bytes=5 * one)
    for seed in range(12):
        last = cache.get(seed, 20, rows)
    assert cache.nbytes == 5 * one and cache.get(11, 20, rows) is last


def test_a_model_of_another_format_is_named(tmp_path):
    (tmp_path / "model.json").write_text('{"format": 99}')
    with pytest.raises(SparsefieldError, match="format is 99"):
        Decoder(tmp_path)


@pytest.mark.gpu
@pytest.mark.skipif(CUDA not in onnxruntime.get_available_providers(), reason="needs the gpu extra")
@pytest.mark.parametrize("sensing", [Sensing(ratio=20), Sensing(bytes=222)])
def test_cuda_gives_the_cpus_picture(decoder, sensing):
    on_gpu, packets = Decoder(device="cuda"), Encoder(sensing).encode(bed_picture())
    assert on_gpu.provider == CUDA
    assert on_gpu.engine.put(np.zeros(3, np.float32)).device_name() == "cuda"
    assert psnr(decoder.decode(packets).picture, on_gpu.decode(packets).picture) > 50
