import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from node.changes import motion, network, rotation, tables, trellis, wavelet
from node.changes.coder import CERTAIN, CLOSING_BITS, Reader, Writer
from node.sensing.seeded import TABLE_UNIT

seeds = st.integers(0, 1 << 20)


@given(seeds, st.integers(0, 60))
def test_the_range_coder_reads_back_what_it_wrote_in_the_bits_that_it_counted(seed, length):
    rng = np.random.default_rng(seed)
    kinds = [
        lambda: ("choice", int(rng.choice([1, 300, CERTAIN - 1])), bool(rng.integers(2))),
        lambda: ("flag", "some", bool(rng.random() < 0.1)),
        lambda: ("signed", "other", int(rng.integers(-999, 999)), 1000),
        lambda: ("plain", (rng.random(rng.integers(1, 70)) < rng.choice([0.5, 1])).astype("u1")),
        lambda: (
            "classes",
            rng.integers(0, 256, 30),
            rng.integers(0, 12, 30) * (rng.random(30) < 0.2),
        ),
    ]
    calls, writer = [rng.choice(kinds)() for _ in range(length)], Writer()
    written = [getattr(writer, name)(*arguments) for name, *arguments in calls]
    bits = writer.finish()
    assert writer.spent - 1 <= len(bits) <= writer.spent + CLOSING_BITS
    reader = Reader(np.packbits(bits).tobytes())
    for (name, *arguments), value in zip(calls, written, strict=True):
        place = 0 if name == "plain" else 1
        arguments[place] = arguments[place] * 0
        assert np.array_equal(getattr(reader, name)(*arguments), value)


@given(seeds, st.tuples(st.integers(3, 70), st.integers(3, 70)))
def test_the_wavelet_comes_back_to_within_its_rounding(seed, shape):
    planes = np.random.default_rng(seed).integers(-3000, 3000, (3, *shape)).astype("f4")
    assert np.abs(wavelet.synthesise(wavelet.analyse(planes), shape) - planes).max() <= 10


@given(seeds, st.integers(1, 200))
def test_the_rotation_keeps_length_and_comes_back(seed, cells):
    values = np.random.default_rng(seed).integers(-9000, 9000, 4 * cells).astype(float)
    rotated = rotation.rotate(values, seed)
    assert np.linalg.norm(rotated) == pytest.approx(np.linalg.norm(values), rel=1e-3)
    assert np.abs(rotation.unrotate(rotated, seed) - values).max() <= 4


def test_the_rotation_makes_sparse_values_gaussian():
    values = 1e5 * (np.arange(4000) % 97 == 0)
    rotated = rotation.rotate(values, 1)
    assert np.mean(rotated**4) / np.mean(rotated**2) ** 2 == pytest.approx(3, abs=0.4)


@pytest.mark.parametrize("width", range(1, 10))
def test_the_quantiser_has_the_stated_distortion(width):
    values, bits = np.random.default_rng(0).normal(size=4000), np.full(4000, width)
    codes = trellis.quantise(values * TABLE_UNIT, bits)
    error = np.mean((trellis.dequantise(codes, bits) / TABLE_UNIT - values) ** 2)
    assert codes.max() < 1 << width
    assert error == pytest.approx(trellis.DISTORTION[width], rel=0.1)


@given(st.integers(32, 640), st.sampled_from(motion.SIDES))
def test_the_windows_of_a_layer_cover_every_pixel_once(length, side):
    total = np.zeros(length)
    for start, weights in zip(*motion.windows(length, side), strict=True):
        total[start : start + len(weights)] += weights
    assert (total == motion.WINDOW_TOP).all()


def test_no_sum_in_a_network_can_leave_the_whole_numbers_of_float32():
    stored = tables.arrays()
    layers = [rows for name, rows in stored.items() if f"{name}.shift" in stored]
    assert len(layers) > 8
    assert (
        max(np.abs(rows.astype(int)).sum(axis=1).max() for rows in layers) * network.LIMIT < 1 << 24
    )


@pytest.mark.parametrize("name", ["coarse", "fine", "polish"])
@pytest.mark.parametrize("shape", [(2, 2), (5, 9), (70, 66)])
def test_a_network_equals_the_same_sums_in_integers(name, shape):
    stored = tables.arrays()

    def finish(layer, sums):
        sums = sums + stored[layer][:, -1:, None].astype(int) * network.ONE
        return np.rint(sums / 2.0 ** stored[f"{layer}.shift"][:, None, None]).astype(int)

    first = stored[f"{name}.in"][:, :-1].astype(int)
    inputs = np.random.default_rng(0).integers(-1023, 1024, (first.shape[1], *shape))
    values = finish(f"{name}.in", np.tensordot(first, inputs, 1)).clip(-2047, 2047)
    for layer in sorted(key for key in stored if key.removeprefix(f"{name}.").isdigit()):
        kernels = stored[layer][:, :-1].astype(int).reshape(len(first), 3, 3, -1)
        framed = np.pad(values, ((0, 0), (1, 1), (1, 1)))
        around = np.lib.stride_tricks.sliding_window_view(framed, (3, 3), axis=(1, 2))
        sums = np.tensordot(kernels, around, ([1, 2, 3], [3, 4, 0]))
        values = np.minimum(values + finish(layer, sums).clip(0), 2047)
    assert np.array_equal(network.hidden(name, inputs.astype(np.int16)), values)
