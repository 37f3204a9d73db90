"""One frame's packets in, its picture out."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np

from basestation.pictures.changes import ChangeDecoder
from basestation.pictures.dense import DenseDecoder
from basestation.pictures.engines import open_engine
from basestation.pictures.frame_decoder import FrameDecoder, Rebuilt
from basestation.pictures.latent_search import Engine
from basestation.pictures.model import SHIPPED, Model
from basestation.pictures.quality import to_bytes
from basestation.pictures.scene import Scene
from basestation.pictures.shaped import ShapedDecoder
from basestation.support.picture_files import write_png
from node.changes import Reference
from node.errors import PacketError, SparsefieldError
from node.packet import parse
from node.packets.trailer import CropReport
from node.ways.changes import Changes
from node.ways.dense import Dense
from node.ways.shaped import Shaped

METHODS = ("auto", "engecs")


FRAME_DECODERS: dict[int, Callable[[Model, Engine], FrameDecoder]] = {
    **dict.fromkeys(Dense.packet_types, DenseDecoder),
    **dict.fromkeys(Shaped.packet_types, ShapedDecoder),
    **dict.fromkeys(Changes.packet_types, ChangeDecoder),
}
"""Each way of sensing, by its packet type: a packet's first four bits."""


@dataclasses.dataclass(frozen=True)
class Reconstruction:
    """One frame's picture, and what is known about it."""

    picture: np.ndarray
    """uint8 [height, width, 3]."""
    error: float
    """Its expected root-mean-square error in grey levels, known without the original.

    For a change frame it is the true error before the refiner, as the node measured it.
    """
    method: str
    """The method that made it. For a change frame that is always "auto"."""
    model: str
    """The version of the model that made it."""
    arrived: float
    """The share of the frame's packets that it was made from."""
    scene: Scene | None
    """To pass with the same camera's next frame."""
    crop: CropReport | None
    """What the node measured at full resolution, if the packets carry it."""
    reference: Reference | None = None
    """What later frames need of a change frame. Its picture is the node's, before the refiner."""

    @property
    def description(self) -> str:
        """What its file says of itself."""
        error = "Measured error" if self.reference else "Expected error"
        return (
            f"A reconstruction, not a photograph. {error} {self.error:.1f} grey levels RMS."
            f" sparsefield {self.method}, model {self.model}."
        )

    def png(self) -> bytes:
        """A PNG file, with its `description`."""
        return write_png(self.picture, self.description)


class Decoder:
    """Rebuilds pictures with one model. Keep one for many frames, and use it from one thread.

    `model` is a folder written by `sparsefield-export train`, or None for the shipped model.
    `backend` runs the latent search: "onnx", or "tf", which needs the `tf` extra.
    `device` is "cpu", "cuda", or "auto" for CUDA where the `gpu` extra finds a device.
    `threads` is how many processor threads a network may use.
    """

    def __init__(
        self,
        model: Path | str | None = None,
        backend: str = "onnx",
        device: str = "auto",
        threads: int = 1,
    ) -> None:
        self.model = Model(Path(model or SHIPPED), device, threads)
        self.engine = open_engine(self.model, backend)
        self._decoders = {
            build: build(self.model, self.engine) for build in set(FRAME_DECODERS.values())
        }

    @property
    def provider(self) -> str:
        """The ONNX Runtime provider that is really in use."""
        return self.model.provider

    @property
    def model_version(self) -> str:
        """A hash of the model's weights."""
        return self.model.version

    def decode(
        self, packets: Iterable[bytes], method: str = "auto", scene: Scene | None = None
    ) -> Reconstruction:
        """Rebuild one frame.

        `packets` are any of the frame's, in any order and with duplicates.
        `method` is "auto", or "engecs" for the published algorithm.
        `scene` is that of the same camera's last result, or None to decode the frame alone.
        Raises `PacketError` if a packet is damaged, or if they are not all of one frame. A change
        frame needs all of its packets, and raises the subclass `WrongReferenceError` if `scene`
        lacks a frame that it refers to.
        """
        if method not in METHODS:
            raise SparsefieldError(f"method is {method!r}, but must be auto or engecs")
        sent = set(map(bytes, packets))
        if not sent:
            raise PacketError("give one or more packets, all of one frame")
        first = min(sent)
        if (packet_type := int.from_bytes(first[:1]) >> 4) not in FRAME_DECODERS:
            parse(first)  # Raises, and says what is wrong with it.
        return self._result(self._decoders[FRAME_DECODERS[packet_type]].decode(sent, method, scene))

    def decode_change(
        self, packets: Iterable[bytes], frame: int, references: Mapping[int, Reference]
    ) -> Reconstruction:
        """Rebuild one change frame, for a caller that keeps the references itself.

        `packets` are all of the frame's, in any order and with duplicates.
        `frame` is its number, and `references` has earlier results' `reference` by their numbers.
        Only those that the frame names are looked up.
        Raises `WrongReferenceError` if one of those is missing, or is not what the node holds.
        """
        decoder = ChangeDecoder(self.model, self.engine)
        return self._result(decoder.against(set(map(bytes, packets)), frame, references))

    def _result(self, rebuilt: Rebuilt) -> Reconstruction:
        picture, error = to_bytes(rebuilt.estimate.picture), 127.5 * rebuilt.estimate.error
        return Reconstruction(
            *(picture, error, rebuilt.method, self.model.version, rebuilt.arrived),
            *(rebuilt.scene, rebuilt.crop, rebuilt.reference),
        )
