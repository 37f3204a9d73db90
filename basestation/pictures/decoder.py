"""One frame's packets in, its picture out."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from basestation.pictures.dense import DenseDecoder
from basestation.pictures.engines import open_engine
from basestation.pictures.model import SHIPPED, Model
from basestation.pictures.quality import to_bytes
from basestation.pictures.scene import Scene
from basestation.pictures.shaped import ShapedDecoder
from node.errors import PacketError, SparsefieldError
from node.packet import one_frame, parse

METHODS = ("auto", "engecs")


@dataclasses.dataclass(frozen=True)
class Reconstruction:
    picture: np.ndarray
    """uint8 [height, width, 3]."""
    method: str
    arrived: float
    """The share of the frame's packets that it was made from."""
    scene: Scene | None
    """To pass with the same camera's next frame."""


class Decoder:
    """Rebuilds pictures with one model. Keep one for many frames, and use it from one thread."""

    def __init__(
        self,
        model: Path | str | None = None,
        backend: str = "onnx",
        device: str = "auto",
        threads: int = 1,
    ) -> None:
        self.model = Model(Path(model or SHIPPED), device, threads)
        self.engine = open_engine(self.model, backend)
        self.dense = DenseDecoder(self.model, self.engine)
        self.shaped = ShapedDecoder(self.model, self.engine)

    @property
    def provider(self) -> str:
        """The ONNX Runtime provider that is really in use."""
        return self.model.session("generator").get_providers()[0]

    @property
    def model_version(self) -> str:
        return self.model.version

    def decode(
        self, packets: Iterable[bytes], method: str = "auto", scene: Scene | None = None
    ) -> Reconstruction:
        """Any of one frame's packets will do, in any order and with duplicates."""
        if method not in METHODS:
            raise SparsefieldError(f"method is {method!r}, but must be auto or engecs")
        distinct = set(map(bytes, packets))
        frame = one_frame(map(parse, distinct))
        if not frame or len(frame) < len(distinct):
            raise PacketError("give one or more packets, all of one frame")
        if frame[0].header.shaped:
            picture, scene = self.shaped.decode(frame, method, scene)
        else:
            picture = self.dense.decode(frame, method)
        return Reconstruction(to_bytes(picture), method, len(frame) / frame[0].count, scene)
