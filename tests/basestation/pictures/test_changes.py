import json
import shutil

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from basestation.pictures import Decoder, Scene
from basestation.pictures.model import SHIPPED
from basestation.pictures.quality import psnr
from node import changes
from node.encoder import Encoder
from node.errors import PacketError
from node.settings import Sensing
from tests.scenes import bed_picture, time_lapse

PICTURES = time_lapse(6, size=(48, 32))


@settings(max_examples=8, deadline=None, phases=[Phase.generate])
@given(
    st.lists(
        st.tuples(st.sampled_from([1, 1, 1, 2, 256, 700]), st.booleans()), min_size=8, max_size=12
    )
)
def test_a_scene_carries_the_references_through_gaps_and_missed_confirmations(decoder, steps):
    frame, confirmed, scene = 250, {}, None
    for step, heard in steps:
        frame += step
        packets, reference = changes.encode(PICTURES[frame % 6], frame, confirmed, 2, 40)
        result = decoder.decode(packets[::-1] + packets, scene=scene)
        assert result.reference.digest == reference.digest
        scene = Scene.from_bytes(result.scene.to_bytes())
        if heard:
            confirmed[frame] = reference
            confirmed = {number: confirmed[number] for number in changes.worth_keeping(confirmed)}


@pytest.mark.parametrize("confirming", [True, False])
def test_a_scene_stays_small_whether_or_not_the_node_hears_of_its_frames(decoder, confirming):
    confirmed, scene = {}, None
    for frame in range(75):
        packets, reference = changes.encode(PICTURES[frame % 6], frame, confirmed, 1, 40)
        scene = decoder.decode(packets, scene=scene).scene
        if confirming or not frame:
            confirmed[frame] = reference
            confirmed = {number: confirmed[number] for number in changes.worth_keeping(confirmed)}
    assert set(confirmed) <= set(scene.references)
    assert len(scene.references) <= (15 if confirming else 65)


def test_given_references_give_the_same_picture_and_the_nodes_own_error(decoder):
    first, reference = changes.encode(PICTURES[0], 1000, {}, 1, 100)
    second, own = changes.encode(PICTURES[1], 1003, {1000: reference}, 1, 100)
    carried = decoder.decode(second, "engecs", decoder.decode(first).scene)
    result = decoder.decode_change(second, 1003, {1000: reference})
    assert (result.picture == carried.picture).all() and carried.method == "auto"
    assert 20 * np.log10(255 / result.error) == pytest.approx(
        psnr(PICTURES[1], own.picture), abs=0.1
    )
    with pytest.raises(changes.WrongReferenceError):
        decoder.decode(second)


def test_a_shaped_frame_between_change_frames_leaves_their_references(decoder):
    first, reference = changes.encode(PICTURES[0], 0, {}, 1, 100)
    shaped = Encoder(Sensing(bytes=100, size=(48, 32))).encode(PICTURES[1], 1)
    third, own = changes.encode(PICTURES[2], 2, {0: reference}, 1, 100)
    scene = decoder.decode(shaped, scene=decoder.decode(first).scene).scene
    result = decoder.decode(third, scene=scene)
    assert result.reference.digest == own.digest and len(result.scene.frames) == 1
    for packets in (first + shaped, [b""], [], [b"\xff\xff"]):
        with pytest.raises(PacketError):
            decoder.decode(packets)


def test_the_refiner_gains_in_the_mean_and_loses_next_to_nothing_at_any_size(decoder):
    gains = []
    for size in (32, 32), (125, 67), (256, 256), (640, 480):
        picture = bed_picture(size=size)
        packets, own = changes.encode(picture, 0, {}, 1, 2 * size[0])
        gains.append(psnr(picture, decoder.decode(packets).picture) - psnr(picture, own.picture))
    assert np.mean(gains) > 0 and min(gains) > -0.05


@pytest.mark.parametrize("level", [0, 130, 255])
def test_a_flat_picture_stays_as_the_node_has_it(decoder, level):
    packets, own = changes.encode(np.full((64, 64, 3), level, np.uint8), 0, {}, 1, 100)
    assert np.abs(decoder.decode(packets).picture - own.picture.astype(int)).max() <= 1


def test_a_model_from_before_change_frames_takes_the_shipped_refiner(decoder, tmp_path):
    old = shutil.copytree(SHIPPED, tmp_path / "old", ignore=shutil.ignore_patterns("change_*"))
    (old / "model.json").write_text(json.dumps(decoder.model.manifest | {"format": 1}))
    packets, own = changes.encode(PICTURES[0], 0, {}, 1, 100)
    picture = Decoder(old).decode(packets).picture
    assert (picture == decoder.decode(packets).picture).all() and (picture != own.picture).any()
