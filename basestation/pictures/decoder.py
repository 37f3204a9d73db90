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
from node.packets.dense import DensePlan
from node.packets.shaped_plan import ShapedPlan
from node.packets.trailer import CropReport

METHODS = ("auto", "engecs")


class FrameDecoder(Protocol):
    """The station's side of one way of sensing."""

    def decode(
        self, packets: Sequence[Packet], method: str, scene: Scene | None
    ) -> tuple[Estimate, Scene | None]:
        """The picture from one frame's packets, which are in order, and the scene after it."""


FRAME_DECODERS: dict[type, Callable[[Model, Engine], FrameDecoder]] = {
    DensePlan: DenseDecoder,
    ShapedPlan: ShapedDecoder,
}
"""Each way of sensing, by the type of its packets' plan."""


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
        text.add_text(
            "Description",
            f"A reconstruction, not a photograph. Expected error {self.error:.1f} grey levels RMS."
            f" sparsefield {self.method}, model {self.model}.",
        )
        Image.fromarray(self.picture).save(file, "PNG", compress_level=3, pnginfo=text)
        return file.getvalue()


class Decoder:
    """Rebuilds pictures with one model. Keep one for many frames, and use it from one thread.

    Args:
        model: a folder written by `sparsefield-export train`, or None for the shipped model.
        backend: what runs the latent search: "onnx", or "tf", which needs the `tf` extra.
        device: "cpu", "cuda", or "auto" for CUDA where the `gpu` extra finds a device.
        threads: how many processor threads a network may use.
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
            plan: build(self.model, self.engine) for plan, build in FRAME_DECODERS.items()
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

        Args:
            packets: any of the frame's packets, in any order and with duplicates.
            method: "auto", or "engecs" for the published algorithm.
            scene: the `scene` of the same camera's last result, or None to decode the frame alone.

        Raises:
            PacketError: a packet is damaged, or they are not all of one frame.
        """
        if method not in METHODS:
            raise SparsefieldError(f"method is {method!r}, but must be auto or engecs")
        distinct = set(map(bytes, packets))
        frame = one_frame(map(parse, distinct))
        if not frame or len(frame) < len(distinct):
            raise PacketError("give one or more packets, all of one frame")
        estimate, scene = self._decoders[type(frame[0].plan)].decode(frame, method, scene)
        picture, arrived = to_bytes(estimate.picture), len(frame) / frame[0].count
        crop = CropReport.join([packet.crop for packet in frame if packet.crop])
        error = 127.5 * estimate.error
        return Reconstruction(picture, error, method, self.model.version, arrived, scene, crop)
