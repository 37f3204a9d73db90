"""What each byte budget gives on a user's pictures and link."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from basestation.pictures import Decoder
from basestation.pictures.link import Delivery, over_link
from node.airtime import DataRate
from node.limits import MIN_PACKET_BYTES
from node.packets.planning import split_budget
from node.settings import Sensing

_PACKET_MULTIPLES = (0.25, 0.5, 1, 2, 3, 5, 10)
_SETTLING_FRAMES = 20


@dataclasses.dataclass(frozen=True)
class Option:
    sensing: Sensing
    packets: int
    airtime: float
    """Seconds a picture."""
    pictures_a_day: float
    """How many can be sent. Fewer arrive on a lossy link."""
    deliveries: list[Delivery]
    """The frames that are scored."""

    @property
    def mean_psnr(self) -> float:
        return float(np.mean([delivery.psnr for delivery in self.deliveries] or [np.nan]))

    @property
    def worst_psnr(self) -> float:
        return min((delivery.psnr for delivery in self.deliveries), default=np.nan)


def usual_budgets(payload: int) -> list[int]:
    return sorted({max(MIN_PACKET_BYTES, int(payload * share)) for share in _PACKET_MULTIPLES})


def try_option(
    decoder: Decoder,
    pictures: Sequence[np.ndarray],
    sensing: Sensing,
    rate: DataRate,
    allowance: float,
) -> Option:
    """`allowance` is seconds of airtime a day. The link loses what `sensing` expects it to."""
    count, length = split_budget(sensing.budget, sensing.packet)
    airtime = count * rate.airtime(length)
    # A season has far more settled frames than first ones, so those are left out of the score.
    first = 0 if sensing.stills else min(_SETTLING_FRAMES, len(pictures) // 2)
    arrived = over_link(decoder, pictures, sensing, sensing.expect_loss)
    deliveries = [delivery for delivery in arrived if delivery.frame >= first]
    return Option(sensing, count, airtime, allowance / airtime, deliveries)
