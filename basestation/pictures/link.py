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
    """Each frame of which anything arrives, when packets are lost at random with odds `loss`."""
    encoder, scene, rng = Encoder(sensing), None, rng or np.random.default_rng(0)
    for frame, original in enumerate(pictures):
        if packets := [p for p in encoder.encode(original, frame) if rng.random() >= loss]:
            result = decoder.decode(packets, method, scene)
            scene = None if sensing.stills else result.scene
            yield Delivery(frame, result.picture, psnr(original, result.picture))
