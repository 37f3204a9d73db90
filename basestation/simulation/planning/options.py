"""What each byte budget gives on a user's pictures and link."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from basestation.pictures import Decoder
from basestation.pictures.link import Delivery, over_link
from node.packets.planning import split_budget
from node.protocol.airtime import DataRate
from node.protocol.radio_tags import TAG_BYTES
from node.radio.allowance import PICTURE_SHARE
from node.radio.fitting import frame_airtime
from node.settings import Sensing
from node.ways import way_for

_PACKET_MULTIPLES = (0.25, 0.5, 1, 2, 3, 5, 10)
_SETTLING_FRAMES = 20


@dataclasses.dataclass(frozen=True)
class Option:
    budget: int
    """Bytes on the air, with tags and crop readings."""
    arriving: float
    """The share of pictures that arrive."""
    packets: int
    airtime: float
    """Seconds a picture."""
    pictures_a_day: float
    """How many can be sent."""
    regions: int
    """How many regions' readings a frame carries."""
    deliveries: list[Delivery]
    """The frames that are scored."""

    @property
    def arriving_a_day(self) -> float:
        return self.pictures_a_day * self.arriving

    @property
    def mean_psnr(self) -> float:
        return float(np.mean([delivery.psnr for delivery in self.deliveries]))

    @property
    def worst_psnr(self) -> float:
        return min(delivery.psnr for delivery in self.deliveries)


def usual_budgets(payload: int, least: int) -> list[int]:
    return sorted({max(least, int(payload * share)) for share in _PACKET_MULTIPLES})


def try_option(
    decoder: Decoder,
    pictures: Sequence[np.ndarray],
    sensing: Sensing,
    rate: DataRate,
    allowance: float,
    regions: int,
    loss: float,
) -> Option:
    """`sensing` is as the radio fits it, and the link loses the share `loss` of packets.

    `allowance` is seconds of airtime a day.
    """
    count, length = split_budget(sensing.budget, sensing.packet)
    airtime, budget = frame_airtime([length] * count, rate), count * (TAG_BYTES + length)
    way = way_for(sensing)(sensing, b"")
    left = length - way.bytes_of_readings(regions)
    sensing = dataclasses.replace(sensing, bytes=count * left, packet=left)
    arriving = (1 - loss) ** count if sensing.changes else 1 - loss**count
    # A season has far more settled frames than first ones, so those are left out of the score.
    first = 0 if sensing.stills else min(_SETTLING_FRAMES, len(pictures) // 2)
    # The link is run again until every picture has arrived, so all budgets score the same ones.
    scored: dict[int, Delivery] = {}
    rng = np.random.default_rng(0)
    while len(scored) < len(pictures) - first:
        arrived = over_link(decoder, pictures, sensing, loss, rng=rng)
        scored = {got.frame: got for got in arrived if got.frame >= first} | scored
    deliveries = [scored[frame] for frame in sorted(scored)]
    a_day = PICTURE_SHARE * allowance / airtime
    return Option(budget, arriving, count, airtime, a_day, way.regions_a_frame(regions), deliveries)
