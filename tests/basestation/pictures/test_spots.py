import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from basestation.pictures import Decoder, Scene
from basestation.pictures.link import over_link
from basestation.pictures.shaped import observe
from basestation.pictures.spots import MOST_INVENTED, invented_colour, without_new_spots
from node.encoder import Encoder
from node.packet import parse
from node.pictures import list_pictures, load_picture
from node.settings import Sensing
from tests.scenes import bed_picture


def test_a_speck_counts_unless_the_original_has_it_nearby_or_it_is_grey():
    leaf = np.full((32, 32, 3), (60, 140, 50), np.uint8)
    diseased, shaded = leaf.copy(), leaf.copy()
    diseased[10:12, 10:12] = 200, 190, 20
    shaded[10:12, 10:12] -= 50
    assert invented_colour(leaf, diseased) > 2 * MOST_INVENTED
    assert invented_colour(diseased, np.roll(diseased, 2, axis=0)) < 1
    assert invented_colour(diseased, np.roll(diseased, 8, axis=0)) > 2 * MOST_INVENTED
    assert invented_colour(leaf, shaded) < 1


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.floats(0, 300))
def test_whatever_a_refiner_gives_it_adds_little_fine_colour(seed, wildness):
    measured, rng = bed_picture().astype(np.float32), np.random.default_rng(seed)
    specks = rng.normal(0, wildness, measured.shape) * (rng.random((64, 64, 1)) < 0.05)
    assert invented_colour(measured, without_new_spots(measured, measured + specks)) < 10


def test_a_real_spot_and_a_change_of_grey_are_left_alone():
    measured = np.full((32, 32, 3), (60, 140, 50), np.float32)
    measured[10:12, 10:12] = 200, 190, 40
    refined = measured + np.random.default_rng(0).uniform(-30, 30, (32, 32, 1))
    assert np.allclose(without_new_spots(measured, refined), refined)


@pytest.mark.parametrize(
    "sensing",
    [Sensing(bytes=666), Sensing(ratio=10), Sensing(bytes=222, size=(64, 64), changes=True)],
)
def test_a_network_that_paints_specks_is_held_back(sensing, monkeypatch):
    decoder, rng = Decoder(), np.random.default_rng(0)
    run = decoder.model.run

    def painting(network, inputs):
        output = run(network, inputs)
        specks = 9 * rng.normal(size=output.shape) * (rng.random(output.shape) < 0.01)
        return output + specks * network.endswith("refiner")

    monkeypatch.setattr(decoder.model, "run", painting)
    (got,) = over_link(decoder, [bed_picture()], sensing)
    assert invented_colour(bed_picture(), got.picture) < MOST_INVENTED


def test_forgetting_a_patch_gives_the_refiner_no_huge_input_and_the_leaves_no_specks(
    decoder, shared_data
):
    sensing = Sensing(bytes=666, size=(128, 128))
    paths = list_pictures([shared_data / "pictures/timelapse/check/growlab1"])[:15]
    encoder, scene = Encoder(sensing), Scene(sensing.size)
    for frame, path in enumerate(paths):
        packets = encoder.encode(picture := load_picture(path, sensing.size), frame)
        result = decoder.decode(packets, scene=scene)
        estimate, scene = observe([parse(packet) for packet in packets], scene)
        assert np.abs(estimate.inputs["planes"]).max() < 10
        assert invented_colour(picture, result.picture) < MOST_INVENTED
