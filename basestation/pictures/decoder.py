"""One frame's packets in, its picture out."""

import dataclasses
import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from PIL import Image, PngImagePlugin

from basestation.pictures.dense import DenseDecoder
from basestation.pictures.engines import open_engine
from basestation.pictures.latent_search import Engine
from basestation.pictures.model import SHIPPED, Model
from basestation.pictures.quality import Estimate, to_bytes
from basestation.pictures.scene import Scene
from basestation.pictures.shaped import ShapedDecoder
from node.errors import PacketError, SparsefieldError
from node.packet import Packet, one_frame, parse
from node.packets.trailer import CropReport
from node.ways.base import Way
from node.ways.dense import Dense
from node.ways.shaped import Shaped

METHODS = ("auto", "engecs")


class FrameDecoder(Protocol):
    """The station's side of one way of sensing."""

    def decode(
        self, packets: Sequence[Packet], method: str, scene: Scene | None
    ) -> tuple[Estimate, Scene | None]:
        """The picture from one frame's packets, which are in order, and the scene after it."""


FRAME_DECODERS: dict[type[Way], Callable[[Model, Engine], FrameDecoder]] = {
    Dense: DenseDecoder,
    Shaped: ShapedDecoder,
}


def description(error: float, method: str, model: str) -> str:
    """What a picture's file says of itself."""
    return (
        f"A reconstruction, not a photograph. Expected error {error:.1f} grey levels RMS."
        f" sparsefield {method}, model {model}."
    )


@dataclasses.dataclass(frozen=True)
class Reconstruction:
    """One frame's picture, and what is known about it."""

    picture: np.ndarray
    """uint8 [height, width, 3]."""
    error: float
    """Its expected root-mean-square error in grey levels, known without the original."""
    method: str
    """As given to `Decoder.decode`."""
    model: str
    """The version of the model that made it."""
    arrived: float
    """The share of the frame's packets that it was made from."""
    scene: Scene | None
    """To pass with the same camera's next frame."""
    crop: CropReport | None
    """What the node measured at full resolution, if the packets carry it."""

    def png(self) -> bytes:
        """A file that says what it is, wherever it is copied to."""
        file, text = io.BytesIO(), PngImagePlugin.PngInfo()
        text.add_text("Description", description(self.error, self.method, self.model))
        Image.fromarray(self.picture).save(file, "PNG", compress_level=3, pnginfo=text)
        return file.getvalue()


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
            way: build(self.model, self.engine) for way, build in FRAME_DECODERS.items()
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
        Raises `PacketError` if a packet is damaged, or if they are not all of one frame.
        """
        if method not in METHODS:
            raise SparsefieldError(f"method is {method!r}, but must be auto or engecs")
        distinct = set(map(bytes, packets))
        frame = one_frame(map(parse, distinct))
        if not frame or len(frame) < len(distinct):
            raise PacketError("give one or more packets, all of one frame")
        estimate, scene = self._decoders[frame[0].way].decode(frame, method, scene)
        picture, arrived = to_bytes(estimate.picture), len(frame) / frame[0].count
        crop = CropReport.join([packet.crop for packet in frame if packet.crop])
        error = 127.5 * estimate.error
        return Reconstruction(picture, error, method, self.model.version, arrived, scene, crop)
