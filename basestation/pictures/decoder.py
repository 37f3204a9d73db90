"""One frame's packets in, its picture out."""

import dataclasses
import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from basestation.pictures.dense import DenseDecoder
from basestation.pictures.engines import open_engine
from basestation.pictures.model import SHIPPED, Model
from basestation.pictures.quality import to_bytes
from basestation.pictures.scene import Scene
from basestation.pictures.shaped import ShapedDecoder
from node.errors import PacketError, SparsefieldError
from node.packet import one_frame, parse
from node.packets.trailer import CropReport

METHODS = ("auto", "engecs")


@dataclasses.dataclass(frozen=True)
class Reconstruction:
    picture: np.ndarray
    """uint8 [height, width, 3]."""
    error: float
    """Its expected root-mean-square error in grey levels, known without the original."""
    method: str
    model: str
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
        return self.model.provider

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
            estimate, scene = self.shaped.decode(frame, method, scene)
        else:
            estimate = self.dense.decode(frame, method)
        picture, arrived = to_bytes(estimate.picture), len(frame) / frame[0].count
        crop = CropReport.join([packet.crop for packet in frame if packet.crop])
        error = 127.5 * estimate.error
        return Reconstruction(picture, error, method, self.model.version, arrived, scene, crop)
