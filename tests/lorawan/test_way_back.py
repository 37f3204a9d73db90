"""Downlinks, and what they bring: days in the life of a radio camera and its station."""

import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from basestation.kinds.pictures.crop.drawing import draw_regions
from basestation.kinds.pictures.orders import asking, close_ups, drawn, table
from basestation.kinds.pictures.orders.forecast import forecast
from basestation.store.database import transaction
from basestation.store.events import list_events
from node import changes
from node.crop import measure
from node.crop.areas import Polygon
from node.errors import PacketError, SparsefieldError
from node.protocol.downlinks import PIECE_PORT, SHARD_PORT, STANDING_PORT, Downlink, Shard
from node.protocol.envelope import split_packets
from node.protocol.radio_tags import PICTURE_PORT
from node.support.clock import DAY
from tests.lorawan.field import HOUR, Field
from tests.lorawan.test_allowance import check_limits
from tests.scenes import bed_picture, pattern

SMALL = 'sensing = { size = "32x32", bytes = 240, packet = 60 }'
SHAPED = 'sensing = { size = "32x32", bytes = 222, changes = false }'


@pytest.fixture
def field(tmp_path, monkeypatch):
    return functools.partial(Field, tmp_path, monkeypatch)


def live(site, hours, every=2):
    for hour in range(0, hours, every):
        site.photograph(np.roll(bed_picture(size=(32, 32)), hour // 8, 0), every * HOUR)


def named(site):
    """For each stored change frame, the frames that it builds on."""
    rows = site.db.execute(
        "SELECT sequence, p.packets FROM frames JOIN payloads p ON frame_id = id"
    )
    frames = {sequence: split_packets(packets) for sequence, packets in rows}
    return {n: changes.named_by(p, n) for n, p in frames.items() if changes.is_change_packet(p[0])}


def most_in_a_day(times):
    return max(sum(start <= each < start + DAY - 2 * HOUR for each in times) for start in times)


def test_change_frames_cross_a_lossy_link_and_restarts_within_both_allowances(field):
    site = field(SMALL, loss=0.25)
    for _ in range(3):
        live(site, 16)
        site.start()
        site.start_station()
    built_on = named(site)
    assert sum(map(bool, built_on.values())) >= 16 and built_on.keys() <= site.pictures().keys()
    repairs = [s for s in site.radio.sent if s.port == SHARD_PORT and s.payload[6] >= 4]
    assert repairs and {Shard.from_bytes(s.payload).counter for s in repairs} & built_on.keys()
    check_limits(site.radio.sent)
    assert 5 < most_in_a_day(site.radio.downlinks) <= 10


def test_a_new_nodes_downlinks_last_through_its_first_day(field):
    site = field(SMALL)
    live(site, 22)
    first, *_, last = site.radio.downlinks
    assert last - first > 16 * HOUR


def test_with_no_downlinks_it_falls_back_on_shaped_frames_and_later_returns(field):
    site = field(SMALL)
    live(site, 12, 4)
    site.radio.down_loss, ports = 1, []
    for hours, loss in ((40, 1), (8, 1), (48, 0)):
        site.radio.down_loss = loss
        live(site, hours, 8)
        ports.append([s.port for s in site.radio.sent if s.port in (PICTURE_PORT, SHARD_PORT)][-1])
    assert ports[1:] == [PICTURE_PORT, SHARD_PORT] and len(site.pictures()) == 15


def test_a_station_that_has_lost_its_frames_has_the_node_start_afresh(field):
    site = field(SMALL)
    live(site, 16, 4)
    site.db.execute("DELETE FROM frames")
    live(site, 16, 4)
    assert {6, 7} <= site.pictures().keys() and named(site)[7]


def test_a_close_up_and_a_setting_cross_without_delaying_a_frame(field):
    site, photo = field(SHAPED, loss=0.2, seed=1), pattern((96, 96))
    for _ in range(4):
        site.photograph(photo)
    site.solve()
    cost = forecast(site.db, site.node, 2500)
    wish = asking.ask_for_close_up(site.db, site.node, most_bytes=2500)
    values = {"camera.sensing.bytes": 111, "camera.crop": [0, 0, 0.9, 0.9]}
    (change,) = asking.ask_for_settings(site.db, [site.node], values)
    with pytest.raises(SparsefieldError, match="set fewer at once"):
        many = {f"camera.regions.plot {n}": [0, 0, 1, 1] for n in range(5)}
        asking.ask_for_settings(site.db, [site.node], many)
    for _ in range(12):
        site.photograph(photo)
        site.start()
        site.start_station()
    assert [table.find_order(site.db, each)["state"] for each in (wish, change)] == ["done"] * 2
    assert 2000 < len(close_ups.file_of(site.db, wish)) <= 2500
    assert table.standing_of(site.db, site.node).settings["in_force"]["camera.sensing.bytes"] == 111
    assert [each.text for each in list_events(site.db, site.node)] == ["the crop was changed"]
    pictures = site.radio.pictures
    assert len(pictures) == 16 and len(pictures[-1].payload) == 111
    assert max(each.tag.age for each in pictures) < 120
    spent = sum(each.airtime for each in site.radio.sent if each.port == PIECE_PORT)
    assert spent == pytest.approx(cost.airtime, rel=0.4) and len(site.radio.downlinks) <= 10
    check_limits(site.radio.sent)


def test_a_drawn_region_goes_down_and_its_past_comes_up(field):
    site, box = field(SHAPED, loss=0.2, seed=2), (0.25, 0, 0.5, 0.5)
    live(site, 6)
    taken = len(site.pictures())
    draw_regions(site.db, site.node, {"pot": box, "ring": Polygon(((0, 0), (1, 0), (1, 1)) * 9)})
    for _ in range(5):
        with transaction(site.db):
            drawn.take_next_step(site.db, site.node)
        live(site, 4)
    site.solve()
    assert drawn.progress_of(site.db, site.node) == {
        "pot": "measured",
        "ring": "refused: its outline is too long for a downlink",
    }
    rows = site.db.execute("SELECT cover FROM remeasured ORDER BY frame_id").fetchall()
    truth = measure(Image.fromarray(bed_picture(size=(32, 32))), box).cover
    assert len(rows) >= taken and rows[0]["cover"] == pytest.approx(truth, abs=0.1)


def test_a_close_up_waits_while_the_pictures_take_all_the_airtime(field):
    site = field(SHAPED, airtime=5)
    live(site, 8, 1)
    site.solve()
    assert not forecast(site.db, site.node, None).has_room
    asking.ask_for_close_up(site.db, site.node)
    live(site, 8, 1)
    assert site.desk.errands and PIECE_PORT not in [each.port for each in site.radio.sent]


def test_with_downlinks_off_none_is_sent_and_the_node_asks_ever_more_seldom(field):
    site = field(SHAPED, downlinks=0)
    live(site, 96, 24)
    assert not site.radio.downlinks and not table.standing_of(site.db, site.node)
    assert 3 < sum(each.port == STANDING_PORT for each in site.radio.sent) < 10


@given(st.binary(max_size=30), st.sampled_from([Downlink, Shard]))
def test_any_bytes_are_read_or_refused(data, message):
    try:
        read = message.from_bytes(data)
    except PacketError as error:
        assert "it is not" in str(error)
    else:
        assert message.from_bytes(read.to_bytes())[1:] == read[1:]
