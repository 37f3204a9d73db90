"""Pictures in, packets out."""

import numpy as np

from node.packets import dense
from node.packets.header import COUNTER_PERIOD
from node.settings import Sensing


class Encoder:
    def __init__(self, sensing: Sensing, state: bytes = b"") -> None:
        self.sensing = sensing

    def encode(self, picture: np.ndarray, frame: int) -> list[bytes]:
        sensing = self.sensing
        counter = frame % COUNTER_PERIOD
        return dense.encode(picture, counter, sensing.ratio or 20, sensing.seed, sensing.packet)

    def state(self) -> bytes:
        return b""
