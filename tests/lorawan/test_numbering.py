"""Uplinks into frames, on a real database."""

import random

import pytest

from basestation.data_folder import open_store
from basestation.ingest.arrivals import Arrival
from basestation.ingest.limits import Limits
from basestation.ingest.lorawan.contents import read_uplink
from basestation.ingest.lorawan.networks import NETWORKS
from basestation.ingest.recorder import Recorder, Tally
from node.protocol.envelope import split_packets
from node.protocol.radio_tags import BARE_PORT, PICTURE_PORT, SEQUENCES, Tag
from tests.lorawan.messages import chirpstack
from tests.wire import envelope_of, packets_of

START, EPOCH = 1_800_000_000.0, 0x0123456789ABCDEF


@pytest.fixture
def db(tmp_path):
    with open_store(tmp_path, create=True) as db:
        db.execute("PRAGMA synchronous = OFF")
        yield db


def still(sequence):
    """A scene that never changes, so that frames 256 apart have the very same packets."""
    return packets_of(sequence % 256, shade=90)


def hear(db, port, payload, when, session="a", delay=0):
    uplink = NETWORKS["chirpstack"].read(chirpstack(port, payload, 0, when, session=session)[1])
    reading, tally = read_uplink(uplink, when + delay), Tally()
    arrival = Arrival("cam", reading.content, when + delay, 0, print, locate=reading.locate)
    Recorder(db, Limits()).record(arrival, tally)
    return next(iter(tally.outcomes))


def tagged(sequence, packet, epoch=EPOCH, age=0, guessed=False):
    return PICTURE_PORT, Tag(epoch, sequence // 256, age, guessed).to_bytes() + packet


def frames(db):
    rows = db.execute(
        "SELECT number, sequence, p.packets FROM frames f JOIN streams s ON s.id = stream_id"
        " JOIN payloads p ON frame_id = f.id ORDER BY 1, 2"
    )
    return [(number, sequence, set(split_packets(data))) for number, sequence, data in rows]


def test_tagged_packets_find_their_frames_in_any_order_through_loss_and_rejoins(db):
    dice = random.Random(0)
    sent = [(n, p) for n in [*range(8), 256, 257, 3 + 256 * 9] for p in still(n)]
    heard = dice.sample(sent, len(sent) * 2 // 3)
    for place, (sequence, packet) in enumerate(heard + heard[::2]):
        hear(db, *tagged(sequence, packet), START + place, session=str(place // 5))
    kept = sorted({sequence for sequence, _ in heard})
    assert frames(db) == [(1, n, {p for m, p in heard if m == n}) for n in kept]


def test_a_wiped_node_starts_a_new_run_and_the_tag_may_wrap(db):
    heard = [(EPOCH, SEQUENCES - 1), (EPOCH, SEQUENCES), (5, 0), (EPOCH, SEQUENCES + 1)]
    for epoch, sequence in heard:
        hear(db, *tagged(sequence, still(sequence)[0], epoch), START)
    runs = [(1, SEQUENCES - 1), (1, SEQUENCES), (1, SEQUENCES + 1), (2, 0)]
    assert [frame[:2] for frame in frames(db)] == runs


def test_a_frame_is_dated_by_the_network_less_its_age_however_long_it_was_queued(db):
    hear(db, *tagged(0, still(0)[0], age=240), START, delay=50_000)
    hear(db, *tagged(1, still(1)[0], age=100, guessed=True), START + 600, delay=50_000)
    dated = db.execute("SELECT round(captured) - ?, timing FROM frames", (START,))
    assert list(map(tuple, dated)) == [(-240, "clock"), (500, "guess")]


def test_frames_from_the_card_fill_the_gaps_and_the_radio_carries_on(db):
    hear(db, *tagged(300, still(300)[0]), START)
    for sequence in (44, 300, 301):
        envelope = envelope_of(sequence, still(sequence), epoch=EPOCH, confirm=False)
        Recorder(db, Limits()).record(Arrival("cam", envelope, START, 0, print), Tally())
    assert hear(db, *tagged(301, still(301)[1]), START + 9) == "duplicate"
    hear(db, *tagged(302, still(302)[0]), START + 600)
    whole = [(1, n, set(still(n))) for n in (44, 300, 301)]
    assert frames(db) == [*whole, (1, 302, {still(302)[0]})]


def test_bare_packets_are_counted_on_through_wraps_redeliveries_and_rejoins(db):
    heard = [(n, START + 600 * n + i, still(n)[i]) for n in (250, 255, 258, 500) for i in (0, 1)]
    heard += [(756, START + 600 * 756, still(756)[2])]  # What 500 lacks, but a lap later.
    for _, when, packet in heard:
        hear(db, BARE_PORT, packet, when)
    assert {hear(db, BARE_PORT, packet, when) for _, when, packet in heard} == {"duplicate"}
    hear(db, BARE_PORT, still(756)[0], START + 600 * 756 + 60, session="rebooted")
    first = [(1, n, {p for m, _, p in heard if m == n}) for n in (250, 255, 258, 500, 756)]
    assert frames(db) == [*first, (2, 756 % 256, {still(756)[0]})]
