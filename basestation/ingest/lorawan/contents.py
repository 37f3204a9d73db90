"""What an uplink holds, by its port."""

from collections.abc import Callable
from sqlite3 import Connection
from typing import NamedTuple

from basestation.ingest.arrivals import FrameShard, Unreadable
from basestation.ingest.lorawan.networks import Uplink
from basestation.ingest.lorawan.numbering import complete_bare, complete_tagged, epoch_of_session
from node.packet import parse
from node.packets.header import COUNTER_PERIOD
from node.protocol.downlinks import PIECE_PORT, SHARD_PORT, STANDING_PORT, Shard
from node.protocol.envelope import PICTURE, Envelope
from node.protocol.heartbeat import Heartbeat
from node.protocol.radio_notes import HEARTBEAT_PORT, NAMES_PORT, RegionNames, read_heartbeat
from node.protocol.radio_tags import BARE_PORT, PICTURE_PORT, TAG_BYTES, Tag
from node.protocol.replies import Piece, Reply, Standing

_DUTY_CYCLE = 0.01
_SLACK_SECONDS = 120


class Contents(NamedTuple):
    content: Envelope | Heartbeat | RegionNames | Reply | FrameShard | Unreadable
    locate: Callable[[Connection, int, Envelope], Envelope] | None = None
    wait_seconds: float | None = None


def read_uplink(uplink: Uplink, now: float) -> Contents | None:
    """None for another application's port. Raises `PacketError`."""
    if uplink.port == HEARTBEAT_PORT:
        return Contents(read_heartbeat(uplink.payload))
    if uplink.port == NAMES_PORT:
        return Contents(RegionNames.from_bytes(uplink.payload))
    if uplink.port in (STANDING_PORT, PIECE_PORT):
        return Contents(
            (Piece if uplink.port == PIECE_PORT else Standing).from_bytes(uplink.payload)
        )
    if uplink.port == SHARD_PORT:
        shard = Shard.from_bytes(uplink.payload)
        frame = _frame(shard.tag, shard.counter, [], uplink.time or now)
        return Contents(FrameShard(frame, shard), complete_tagged)
    if uplink.port not in (PICTURE_PORT, BARE_PORT):
        return None
    if uplink.port == PICTURE_PORT:
        tag, data = Tag.from_bytes(uplink.payload[:TAG_BYTES]), uplink.payload[TAG_BYTES:]
        locate = complete_tagged
    else:
        tag, data = Tag(epoch_of_session(uplink.session), 0, 0, False), uplink.payload
        locate = complete_bare
    packet = parse(data)
    envelope = _frame(tag, packet.counter, [data], uplink.time or now)
    to_come = packet.count - 1 - packet.index
    wait_seconds = to_come * (uplink.airtime or 1) / _DUTY_CYCLE + _SLACK_SECONDS
    return Contents(envelope, locate, wait_seconds if to_come else None)


def _frame(tag: Tag, counter: int, packets: list[bytes], heard: float) -> Envelope:
    """The network's time stands in for the node's clock: the uplink may have lain in a queue."""
    return Envelope(
        PICTURE,
        tag.epoch,
        tag.lap * COUNTER_PERIOD + counter,
        packets,
        clock=heard - tag.age,
        age=None if tag.guessed else tag.age,
        synced=not tag.guessed,
        confirm=False,
    )
