"""A waiting frame's picture, with all that it takes to measure it when it is sent."""

import dataclasses
import io
import json

import numpy as np
from PIL import Image, PngImagePlugin

from node.crop import Reading
from node.errors import SparsefieldError
from node.packets.trailer import CropReport, shows_all
from node.pictures import fit_picture
from node.settings import Sensing

_KEY = "sparsefield"


@dataclasses.dataclass(frozen=True)
class KeptPicture:
    picture: np.ndarray
    budget: int
    packet: int
    crop: CropReport

    @classmethod
    def of(cls, image: Image.Image, sensing: Sensing, crop: CropReport) -> "KeptPicture":
        """`image` is at full resolution, and `crop` has its readings."""
        crop = dataclasses.replace(crop, all_shown=shows_all(image.size, sensing.size))
        return cls(fit_picture(image, sensing.size), sensing.budget, sensing.packet, crop)

    def to_bytes(self) -> bytes:
        """A PNG file: without loss, so that the error that the node sends is the true one."""
        file, text = io.BytesIO(), PngImagePlugin.PngInfo()
        text.add_text(_KEY, json.dumps([self.budget, self.packet, dataclasses.asdict(self.crop)]))
        Image.fromarray(self.picture).save(file, "PNG", compress_level=1, pnginfo=text)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "KeptPicture":
        try:
            # Decoding alone does not look at the pixels' checksums.
            Image.open(io.BytesIO(data), formats=["PNG"]).verify()
            with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
                picture, (budget, packet, crop) = np.asarray(image), json.loads(image.info[_KEY])
        except (OSError, SyntaxError, ValueError, KeyError) as error:
            raise SparsefieldError(f"its picture in the spool is damaged: {error}") from None
        regions = {int(place): Reading(**each) for place, each in crop["regions"].items()}
        readings = crop | {"frame": Reading(**crop["frame"]), "regions": regions}
        return cls(picture, budget, packet, CropReport(**readings))
