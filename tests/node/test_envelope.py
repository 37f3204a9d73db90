import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from node.errors import PacketError
from node.protocol.answers import Confirmation, read_answer
from node.protocol.envelope import Envelope, Receipt
from node.protocol.heartbeat import Heartbeat
from tests.examples import blocks

envelopes = st.builds(
    Envelope,
    kind=st.integers(0, 255),
    epoch=st.integers(-(2**63), 2**63 - 1),
    sequence=st.integers(1000, 2**63 - 1),
    packets=st.lists(st.binary(max_size=300), max_size=5),
    clock=st.integers(-(10**12), 10**13).map(lambda ms: ms / 1000),
    age=st.none() | st.integers(0, 10**11).map(lambda ms: ms / 1000),
    synced=st.booleans(),
    confirm=st.booleans(),
    back=st.integers(0, 1000),
    part=st.integers(0, 65535),
    fingerprint=st.none() | st.binary(min_size=8, max_size=8).filter(any),
    lineage=st.just(0) | st.integers(0, 2**32 - 1),
)


@given(envelopes)
def test_an_envelope_comes_back_as_it_went(envelope):
    assert Envelope.from_bytes(envelope.to_bytes()) == envelope
    assert read_answer(Confirmation([envelope.receipt]).to_bytes()).receipts == [envelope.receipt]


@given(envelopes, st.data())
def test_a_flipped_bit_or_a_cut_is_noticed(envelope, data):
    message = bytearray(envelope.to_bytes())
    at = data.draw(st.integers(0, len(message) - 1))
    with pytest.raises(PacketError):
        Envelope.from_bytes(bytes(message[:at]))
    message[at] ^= 1 << data.draw(st.integers(0, 7))
    with pytest.raises(PacketError):
        Envelope.from_bytes(bytes(message))


def test_a_packet_longer_than_its_envelope_is_refused_under_a_good_crc():
    body = Envelope(1, 1, 1, [b"abc"]).to_bytes()[:-5]
    with pytest.raises(PacketError, match="runs past the end"):
        Envelope.from_bytes(body + zlib.crc32(body).to_bytes(4))


@pytest.mark.parametrize(
    ("packets", "cause"), [([bytes(60_000)] * 18, "1048576"), ([b"x"] * 1001, "1000 packets")]
)
def test_limits_are_named(packets, cause):
    with pytest.raises(PacketError, match=cause):
        Envelope.from_bytes(Envelope(1, 1, 1, packets).to_bytes())


def test_the_manuals_examples_are_right():
    hexes = (blocks("protocol.md", "hex", name)[0] for name in ("Envelope", "Confirmation"))
    frame, confirmation = map(bytes.fromhex, hexes)
    packets = [b"\xaa\xbb\xcc"]
    assert Envelope.from_bytes(frame) == Envelope(
        1, 0x0123456789ABCDEF, 5, packets, 1_800_000_000.0, 2.5, synced=True, back=1
    )
    assert read_answer(confirmation).receipts == [Receipt(0x0123456789ABCDEF, 5)]


def test_a_heartbeat_may_lack_fields_and_have_new_ones():
    assert Heartbeat.from_bytes(b'{"voltage": 4, "rssi": -90}') == Heartbeat(voltage=4.0)


@pytest.mark.parametrize(
    "data",
    [b"", b"[]", b"\xff", b"[" * 2000, b'{"voltage": NaN}', b'{"thinned": "3"}',
     b'{"failures": 1' + b"0" * 400 + b"}", b'{"version": "\\u001b[2J"}', b"{}" + b" " * 20_000],
)  # fmt: skip
def test_what_is_not_a_heartbeat_is_refused(data):
    with pytest.raises(PacketError):
        Heartbeat.from_bytes(data)
