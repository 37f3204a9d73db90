import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft, stats

from node.packets.bits import BitReader, BitWriter, pack_codes, unpack_codes
from node.protocol.airtime import data_rate
from node.sensing import dense, erasure, spectrum, trellis
from node.sensing.allocation import allocate, first_rows
from node.sensing.bands import bands_for
from node.sensing.colour_axes import ColourAxes

generators = st.integers(0, 2**32).map(np.random.default_rng)
sizes = st.tuples(st.integers(32, 180), st.integers(32, 180))


def test_dense_entries_are_independent_unit_gaussians():
    rows = dense.matrix_rows(3, 0, 40)
    assert stats.kstest(rows.ravel(), "norm").pvalue > 0.01
    assert np.abs(np.corrcoef(rows) - np.eye(40)).max() < 0.045


@given(st.integers(0, 65535), st.integers(1, 20), generators)
def test_measuring_in_blocks_is_the_matrix_product(seed, rows, rng):
    values = rng.integers(-255, 256, (2, dense.TILE_VALUES))
    exact = values @ dense.matrix_rows(seed, 0, rows).T
    assert np.allclose(dense.measure(values, seed, rows), exact, rtol=0, atol=0.05)


def test_rows_past_those_that_are_held_are_drawn_again_alike():
    values = np.random.default_rng(0).integers(-255, 256, (1, dense.TILE_VALUES))
    exact = values @ dense.matrix_rows(5, 0, 901).T
    for _ in range(2):
        assert np.allclose(dense.measure(values, 5, 901), exact, rtol=0, atol=0.05)


@given(sizes, generators)
def test_tiles_join_into_the_picture_they_were_cut_from(size, rng):
    picture = rng.integers(0, 256, (*size[::-1], 3), np.uint8)
    assert (dense.join_tiles(dense.cut_tiles(picture), size) == picture).all()


@given(sizes, generators)
def test_the_spectrum_is_the_orthonormal_dct_of_the_colour_planes(size, rng):
    picture = rng.normal(size=(*size, 3))
    planes = np.moveaxis(picture @ spectrum.COLOUR.T, -1, 0)
    assert np.allclose(spectrum.analyse(picture), fft.dctn(planes, axes=(1, 2), norm="ortho"))
    assert np.allclose(spectrum.synthesise(spectrum.analyse(picture)), picture)


@given(sizes, generators)
def test_the_shaped_operator_and_its_adjoint_agree(size, rng):
    bands = bands_for(size)
    picture, rows = rng.normal(size=(*size[::-1], 3)), rng.normal(size=(3, bands.edges[-1]))
    forward = bands.rotate(bands.gather(spectrum.analyse(picture)))
    adjoint = spectrum.synthesise(bands.scatter(bands.unrotate(rows)))
    assert np.sum(forward * rows) == pytest.approx(np.sum(picture * adjoint), abs=1e-3)
    assert np.allclose(bands.rotate(bands.unrotate(rows)), rows, atol=1e-5)


@given(sizes, st.integers(1, 9), generators)
def test_the_coarse_bands_need_only_a_corner_of_the_spectrum(size, count, rng):
    bands = bands_for(size)
    ordered = rng.normal(size=(3, bands.edges[count]))
    corner = bands.scatter(ordered, bands.corner(ordered.shape[1]))
    assert corner[0].size < 3 * ordered.shape[1]
    assert (bands.gather(corner, ordered.shape[1]) == ordered).all()
    assert np.allclose(
        spectrum.synthesise(corner, size), spectrum.synthesise(bands.scatter(ordered))
    )


@pytest.mark.parametrize("band", [5, 8, 11])
def test_the_rotations_entries_are_gaussian(band):
    bands = bands_for((64, 64))
    start, stop = bands.edges[band : band + 2]
    entries = bands.rotate(np.eye(stop)[start:][:64])[:, start:].ravel() * np.sqrt(stop - start)
    assert stats.kstest(entries, "norm").statistic < 0.05
    assert abs(stats.kurtosis(entries)) < 0.4


@given(st.integers(-8, 8), st.integers(-8, 8), st.integers(0, 3))
def test_colour_axes_are_orthonormal_and_are_found_again(red, green, turn):
    axes = ColourAxes(red, green, turn)
    matrix = axes.matrix()
    assert np.allclose(matrix @ matrix.T, np.eye(3))
    assert ColourAxes.principal(matrix.T @ np.diag([9.0, 3, 1]) @ matrix) == axes


@pytest.mark.parametrize("bits", range(1, 9))
def test_the_quantiser_has_its_stated_error(bits):
    values = np.random.default_rng(bits).normal(size=(4, 5000)).clip(-4, 4)
    widths = np.full(values.shape, bits)
    error = np.mean((trellis.dequantise(trellis.quantise(values, widths), widths) - values) ** 2)
    assert error == pytest.approx(trellis.DISTORTION[bits], rel=0.1)


@given(st.lists(st.integers(1, 3), min_size=1, max_size=5), generators)
def test_no_codes_are_closer_than_the_chosen_ones(bits, rng):
    values, widths = 1.5 * rng.normal(size=(1, len(bits))), np.array([bits])
    every = np.array(list(itertools.product(*(range(1 << width) for width in bits))))
    errors = ((trellis.dequantise(every, widths) - values) ** 2).sum(axis=1)
    chosen = trellis.dequantise(trellis.quantise(values, widths), widths)
    assert ((chosen - values) ** 2).sum() == pytest.approx(errors.min())


@given(st.integers(0, 3), st.integers(0, 40000), generators)
def test_allocation_spends_its_budget_and_no_more(schedule, budget, rng):
    lengths = np.tile(bands_for((64, 64)).lengths, 3)
    rows, bits, finer = allocate(rng.integers(0, 40, len(lengths)), lengths, schedule, budget)
    assert budget - 8 < (rows * bits + finer).sum() <= budget
    assert (finer <= rows).all() and (rows <= lengths).all()


@pytest.mark.parametrize("first", [0, 8, 248])
def test_eight_frames_of_an_eighth_cover_a_band(first):
    starts = [first_rows(first + frame, np.array([640]))[0] for frame in range(8)]
    assert len({(start + row) % 640 for start in starts for row in range(80)}) == 640


@pytest.mark.parametrize("kept", [2, 4, 8, 16])
def test_a_thinned_spool_still_covers_a_band(kept):
    starts = [first_rows(kept * frame, np.array([640]))[0] for frame in range(16)]
    assert len({(start + row) % 640 for start in starts for row in range(80)}) == 640


@given(st.integers(1, 30), st.integers(0, 30), generators)
def test_any_shards_as_many_as_the_data_give_it_back(data_count, parity, rng):
    data = rng.integers(0, 256, (data_count, 9), np.uint8)
    shards = erasure.extend(data, data_count + parity)
    kept = rng.permutation(len(shards))[:data_count].tolist()
    recovered = erasure.recover({index: shards[index] for index in kept}, data_count)
    assert (np.stack([recovered[index] for index in range(data_count)]) == data).all()


@given(st.lists(st.tuples(st.integers(-5000, 5000), st.integers(0, 4)), min_size=1))
def test_signed_fields_read_back(fields):
    writer = BitWriter()
    for value, order in fields:
        writer.write_signed(value, order)
    reader = BitReader(np.packbits(writer.bits()).tobytes())
    assert [(reader.read_signed(order), order) for _, order in fields] == fields


@given(st.lists(st.integers(0, 8), min_size=1).map(np.array), generators)
def test_codes_of_mixed_width_read_back(widths, rng):
    codes = rng.integers(0, 1 << widths)
    assert (unpack_codes(pack_codes(codes, widths), widths) == codes).all()


@pytest.mark.parametrize(
    ("region", "number", "payload", "seconds"),
    [("EU868", 0, 51, 2.7935), ("EU868", 5, 222, 0.3689), ("US915", 0, 11, 0.3707)],
)
def test_airtime_follows_the_lora_formula(region, number, payload, seconds):
    assert data_rate(region, number).airtime(payload) == pytest.approx(seconds, abs=1e-4)
