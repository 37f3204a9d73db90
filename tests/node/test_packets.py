import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from node.encoder import Encoder
from node.errors import PacketError, SparsefieldError
from node.packet import one_frame, parse
from node.packets.header import Header, seal
from node.settings import Sensing
from tests.scenes import bed_picture, time_lapse, unrelated


@given(
    st.integers(24, 3000),
    st.integers(24, 300),
    st.tuples(st.integers(32, 100), st.integers(32, 100)),
    st.sampled_from([0, 0.2, 0.6]),
    st.integers(0, 10**6),
)
def test_a_shaped_frame_keeps_to_its_budget_and_describes_itself(budget, packet, size, loss, frame):
    picture = np.random.default_rng(frame).integers(0, 256, (*size[::-1], 3), np.uint8)
    packets = Encoder(Sensing(None, budget, size, packet, expect_loss=loss)).encode(picture, frame)
    assert sum(map(len, packets)) <= budget
    assert all(24 <= len(each) <= packet for each in packets)
    for index, each in enumerate(packets):
        assert parse(each).header == Header(True, size, frame % 256, len(packets), index)


@pytest.mark.parametrize(("ratio", "rows"), [(10, 1229), (20, 614), (100, 123)])
@pytest.mark.parametrize("packet", [24, 222])
def test_a_dense_frame_has_the_papers_row_count(ratio, rows, packet):
    packets = Encoder(Sensing(ratio=ratio, packet=packet)).encode(bed_picture())
    assert max(map(len, packets)) <= packet
    assert {parse(each).plan.rows for each in packets} == {rows}


def test_the_default_is_666_bytes():
    assert list(map(len, Encoder(Sensing()).encode(bed_picture()))) == [222] * 3


@given(st.binary(max_size=300))
def test_any_bytes_parse_or_are_refused(data):
    try:
        assert parse(data).length == len(data)
    except PacketError as error:
        assert str(error)


@pytest.mark.parametrize("sensing", [Sensing(ratio=100), Sensing(bytes=115)])
def test_cut_and_flipped_packets_are_refused(sensing):
    packet = Encoder(sensing).encode(bed_picture())[0]
    damaged = [packet[:length] for length in range(len(packet))]
    for bit in range(8 * len(packet)):
        damaged.append((int.from_bytes(packet) ^ 1 << bit).to_bytes(len(packet)))
    refused = 0
    for data in damaged:
        try:
            parse(data)
        except PacketError:
            refused += 1
    assert refused >= 0.99 * len(damaged)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (Header(True, (1000, 1000), 0, 1), "1000x1000"),
        (Header(True, (64, 64), 0, 5000), "packets a frame"),
        (Header(True, (64, 64), 0, 3, 3), "packet 4 of 3"),
    ],
)
def test_a_header_past_the_limits_is_refused(header, cause):
    with pytest.raises(PacketError, match=cause):
        parse(seal(header.write().bits(), length=60))


@pytest.mark.parametrize("sensing", [Sensing(ratio=20), Sensing()])
def test_a_stray_packet_is_told_from_the_frame(sensing):
    own = [parse(each) for each in Encoder(sensing).encode(unrelated(1))]
    stray = parse(Encoder(sensing).encode(unrelated(2))[0])
    assert one_frame([stray, *own[1:], own[1]]) == own[1:]


def schedules(pictures, sensing, restarting=False):
    encoder, chosen = Encoder(sensing), []
    for frame, picture in enumerate(pictures):
        encoder = Encoder(sensing, encoder.state()) if restarting else encoder
        chosen.append(parse(encoder.encode(picture, frame)[0]).plan.schedule)
    return chosen


def test_the_schedule_follows_how_still_the_scene_is_across_restarts():
    pictures = [*time_lapse(10), unrelated(5)]
    chosen = schedules(pictures, Sensing(bytes=222))
    assert chosen == [0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 0]
    assert schedules(pictures, Sensing(bytes=222), restarting=True) == chosen
    assert set(schedules(pictures, Sensing(bytes=222, stills=True))) == {0}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ratio": 0}, "ratio is 0"),
        ({"ratio": float("nan")}, "ratio is nan"),
        ({"bytes": 23}, "bytes is 23"),
        ({"packet": 11}, "packet is 11"),
        ({"ratio": 10, "bytes": 100}, "not both"),
        ({"size": (641, 480)}, "641x480"),
        ({"expect_loss": 20}, "expect-loss is 20"),
        ({"bytes": 100_000, "packet": 24}, "raise packet"),
        ({"ratio": 2, "packet": 24, "size": (640, 480)}, "raise ratio"),
    ],
)
def test_a_bad_setting_is_named_before_any_picture(options, cause):
    with pytest.raises(SparsefieldError, match=cause):
        Encoder(Sensing(**options))
