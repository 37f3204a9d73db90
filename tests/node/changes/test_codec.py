from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from node import changes
from node.crop import Reading
from node.errors import PacketError, SparsefieldError
from node.packets.header import unseal, with_check_byte
from node.packets.planning import split_budget
from node.packets.trailer import CropReport
from tests.node.changes.footage import confirm, picture, psnr, season


@cache
def history(size=(64, 48), frames=6, length=200):
    references = {}
    for frame in range(frames):
        confirm(
            references, frame, changes.encode(picture(frame, size), frame, references, 1, length)[1]
        )
    return references


def alike(first, second):
    return all(
        np.array_equal(getattr(first, n), getattr(second, n)) for n in ("picture", "mean", "depth")
    )


def report(regions):
    readings = {place: Reading(place, 0.4, 100, False) for place in range(regions)}
    return CropReport(Reading(37.5, 0.41, 120, True), readings, 0xBEEF if regions else 0, True)


@settings(max_examples=25)
@given(
    size=st.tuples(st.integers(32, 90), st.integers(32, 90)),
    budget=st.integers(48, 400) | st.integers(48, 20_000),
    packet=st.integers(24, 300),
    regions=st.none() | st.integers(0, 63),
    noisy=st.booleans(),
)
def test_the_station_makes_the_nodes_picture_within_the_budget(
    size, budget, packet, regions, noisy
):
    count, length = split_budget(budget, packet)
    crop, references = None if regions is None else report(regions), {}
    for frame in range(3):
        original = picture(frame, size)
        if noisy:
            original = np.random.default_rng(frame).integers(0, 2, original.shape, np.uint8) * 255
        packets, reference = changes.encode(original, frame, references, count, length, crop)
        assert len(packets) <= count and max(map(len, packets)) <= length
        assert alike(
            changes.decode([*packets[::-1], packets[0]], frame, references).reference, reference
        )
        summary = changes.summarise(packets)
        assert (summary.size, summary.counter) == (size, frame)
        assert summary.psnr == pytest.approx(min(psnr(original, reference.picture), 63.9), abs=0.07)
        references[frame] = reference


@pytest.mark.parametrize(
    ("size", "count", "length"), [((640, 480), 2, 24), ((480, 640), 13, 15_384), ((32, 640), 1, 51)]
)
def test_the_largest_sizes_take_the_least_and_the_most_bytes(size, count, length):
    references = {}
    for frame in range(2):
        packets, reference = changes.encode(
            picture(frame, size), frame, references, count, length, report(63)
        )
        assert len(packets) <= count and max(map(len, packets)) <= length
        assert alike(changes.decode(packets, frame, references).reference, reference)
        references[frame] = reference


def test_more_bytes_give_a_better_picture_and_are_used():
    original, scores = picture(0), []
    for length in 60, 200, 800, 3000:
        (packet,), reference = changes.encode(original, 0, {}, 1, length)
        assert len(packet) > 0.85 * length
        scores.append(psnr(original, reference.picture))
    assert min(np.diff(scores)) > 1 and scores[-1] > 38


def test_references_give_a_better_picture_than_a_first_frame_has():
    original = picture(6)
    alone, helped = (changes.encode(original, 6, held, 1, 200)[1] for held in ({}, history()))
    assert psnr(original, helped.picture) > psnr(original, alone.picture) + 1


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_flat_picture_is_exact_and_short(level):
    flat = np.full((48, 64, 3), level, np.uint8)
    packets, reference = changes.encode(flat, 6, history(), 10, 200)
    assert psnr(flat, reference.picture) > 48
    assert len(packets) < 10


def test_node_and_station_stay_alike_through_loss_and_storage():
    arrived = list(season(60))
    assert len(arrived) > 45
    assert all(alike(node, station) for _, _, node, station in arrived)


def test_a_reference_may_be_any_distance_back_and_others_are_ignored():
    frame = 1 << 40
    held = {5: history()[5], 9: history((32, 32))[5], frame + 1: history()[4]}
    packets, reference = changes.encode(picture(6), frame, held, 1, 200)
    assert changes.summarise(packets).distances == (frame - 5,)
    assert alike(changes.decode(packets, frame, held).reference, reference)


def test_a_missing_or_different_reference_is_told_apart_from_damage():
    packets, _ = changes.encode(picture(6), 6, history(), 1, 200)
    for held in {}, history() | {5: history()[4]}, history((32, 32)):
        with pytest.raises(changes.WrongReferenceError):
            changes.decode(packets, 6, held)


def test_a_frame_needs_all_its_packets_and_no_others():
    packets, _ = changes.encode(picture(0), 0, {}, 3, 50)
    others, _ = changes.encode(picture(1), 256, {}, 3, 50)
    assert [(part.count, part.index) for part in map(changes.parse, packets)] == [
        (3, 0),
        (3, 1),
        (3, 2),
    ]
    for given_, cause in (
        (packets[:2], "lacks"),
        ([], "lacks"),
        ([*packets, others[1]], "more than one"),
    ):
        with pytest.raises(PacketError, match=cause):
            changes.decode(given_, 0, {})


def test_regions_take_turns_when_there_is_no_room_for_all():
    seen = {}
    for frame in range(6):
        packets, _ = changes.encode(picture(0, (32, 32)), frame, {}, 1, 100, report(20))
        crop = changes.summarise(packets).crop
        assert (crop.roster, crop.all_shown, crop.frame.burnt) == (0xBEEF, True, True)
        assert crop.frame.cover == pytest.approx(37.5, abs=0.1) and len(crop.regions) < 20
        seen |= crop.regions
    assert [seen[place].cover for place in range(20)] == pytest.approx(range(20), abs=0.1)


@pytest.mark.parametrize(
    "wrong", [np.zeros((31, 64, 3), "u1"), np.zeros((64, 64), "u1"), np.zeros((64, 64, 3))]
)
def test_what_is_not_a_picture_is_refused(wrong):
    with pytest.raises(SparsefieldError, match="must be uint8 RGB"):
        changes.encode(wrong, 0, {}, 1, 200)


def damaged(packet, rng):
    """With a good check byte, so that the damage reaches the decoder."""
    body = bytearray(unseal(packet, (3,)))
    start = rng.integers(1, len(body))
    match rng.integers(4):
        case 0:
            body[start] ^= 1 << rng.integers(8)
        case 1:
            body[start:] = rng.bytes(rng.integers(3000))
        case 2:
            body[start:] = bytes([rng.choice([0, 255])]) * rng.integers(3000)
        case 3:
            del body[start:]
    return with_check_byte(bytes(body))


@pytest.mark.filterwarnings("error")
def test_any_bytes_give_a_picture_or_a_packet_error(trials=300):
    rng, outcomes = np.random.default_rng(0), set()
    frames = [
        changes.encode(picture(6), 6, held, 1, 120, report(2))[0][0] for held in ({}, history())
    ]
    for trial in range(trials):
        try:
            outcomes.add(
                changes.decode(
                    [damaged(frames[trial % 2], rng)], 6, history()
                ).reference.picture.dtype.name
            )
        except PacketError:
            outcomes.add("refused")
    assert outcomes == {"uint8", "refused"}


@given(st.binary(max_size=60))
def test_the_cheap_readers_raise_only_packet_errors(data):
    for packet in data, with_check_byte(b"\x60\x10" + data):
        try:
            assert (
                changes.parse(packet).index < 1000 and min(changes.summarise([packet]).size) >= 32
            )
        except PacketError as error:
            assert str(error).startswith(("it", "the packet"))
