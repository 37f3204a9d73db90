"""A frame's size on the air, for the node and for `plan`."""

from collections.abc import Iterable

from node.packets.limits import MIN_PACKET_BYTES
from node.protocol.airtime import DataRate
from node.protocol.radio_tags import TAG_BYTES
from node.radio.allowance import PICTURE_SHARE
from node.settings import Sensing
from node.ways import way_for


def fit_sensing(sensing: Sensing, rate: DataRate, allowance: float) -> Sensing:
    """`sensing` with room for the tags, in packets that `rate` carries.

    A frame with a budget never takes more than a day's `allowance`.
    """

    def most(length: int) -> int:
        return max(1, int(PICTURE_SHARE * allowance / frame_airtime([length], rate)))

    return way_for(sensing).fit(sensing, lambda uplink: _room(uplink, rate), most)


def frame_airtime(packet_lengths: Iterable[int], rate: DataRate) -> float:
    return sum(rate.airtime(TAG_BYTES + length) for length in packet_lengths)


def _room(uplink: int, rate: DataRate) -> int:
    return max(MIN_PACKET_BYTES, min(uplink, rate.payload) - TAG_BYTES)
