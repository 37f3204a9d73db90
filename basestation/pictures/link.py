"""A camera's pictures sent over a simulated link and rebuilt."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from basestation.pictures.decoder import Decoder
from basestation.pictures.quality import psnr
from node.encoder import Encoder
from node.settings import Sensing


class Delivery(NamedTuple):
    frame: int
    picture: np.ndarray
    psnr: float


def over_link(
    decoder: Decoder,
    pictures: Iterable[np.ndarray],
    sensing: Sensing,
    loss: float = 0,
    method: str = "auto",
    rng: np.random.Generator | None = None,
) -> Iterator[Delivery]:
    """Each frame of which anything arrives, when packets are lost at random with odds `loss`.

    Every change frame is given, as it would be if it arrived whole. Only those that do are
    confirmed, so the others cost what a loss costs the frames after it.
    """
    encoder, scene, rng = Encoder(sensing), None, rng or np.random.default_rng(0)
    for frame, original in enumerate(pictures):
        sent = encoder.encode(original, frame)
        arrived = [packet for packet in sent if rng.random() >= loss]
        if packets := sent if sensing.changes else arrived:
            result = decoder.decode(packets, method, scene)
            if arrived == packets:
                scene = None if sensing.stills else result.scene
                encoder.confirm(frame)
            yield Delivery(frame, result.picture, psnr(original, result.picture))
