"""A frame's size on the air, for the node and for `plan`."""

import dataclasses
from collections.abc import Iterable

from node.packets.limits import MIN_PACKET_BYTES
from node.packets.planning import split_budget
from node.protocol.airtime import DataRate
from node.protocol.radio_tags import TAG_BYTES
from node.radio.allowance import PICTURE_SHARE
from node.settings import Sensing


def fit_sensing(sensing: Sensing, rate: DataRate, allowance: float) -> Sensing:
    """`sensing` with room for the tags, in packets that `rate` carries.

    A slower rate makes a frame's packets shorter, not more, and a frame never takes more than
    a day's `allowance`. With no budget set, it is one uplink.
    """
    if sensing.ratio is not None:
        return dataclasses.replace(sensing, packet=_room(sensing.packet, rate))
    count, uplink = split_budget(sensing.bytes or sensing.packet, sensing.packet)
    length = _room(uplink, rate)
    count = min(count, max(1, int(PICTURE_SHARE * allowance / frame_airtime([length], rate))))
    return dataclasses.replace(sensing, bytes=count * length, packet=length)


def frame_airtime(packet_lengths: Iterable[int], rate: DataRate) -> float:
    return sum(rate.airtime(TAG_BYTES + length) for length in packet_lengths)


def _room(uplink: int, rate: DataRate) -> int:
    return max(MIN_PACKET_BYTES, min(uplink, rate.payload) - TAG_BYTES)
