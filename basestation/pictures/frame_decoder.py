"""The station's side of a way of sensing."""

import dataclasses
from collections.abc import Sequence, Set
from typing import Protocol

from basestation.pictures.quality import Estimate
from basestation.pictures.scene import Scene
from node.changes import Reference
from node.errors import PacketError
from node.packet import Packet, one_frame, parse
from node.packets.trailer import CropReport


@dataclasses.dataclass(frozen=True)
class Rebuilt:
    """What a way of sensing makes of one frame. The fields are as in `Reconstruction`."""

    estimate: Estimate
    method: str
    arrived: float
    scene: Scene | None
    crop: CropReport | None
    reference: Reference | None = None

    @classmethod
    def of(
        cls, packets: Sequence[Packet], estimate: Estimate, method: str, scene: Scene | None
    ) -> "Rebuilt":
        """For a frame of which any `packets` give a picture."""
        crop = CropReport.join([packet.crop for packet in packets if packet.crop])
        return cls(estimate, method, len(packets) / packets[0].count, scene, crop)


class FrameDecoder(Protocol):
    def decode(self, sent: Set[bytes], method: str, scene: Scene | None) -> Rebuilt:
        """As `Decoder.decode`."""


def in_order(sent: Set[bytes]) -> list[Packet]:
    packets = one_frame(map(parse, sent))
    if len(packets) < len(sent):
        raise PacketError("give one or more packets, all of one frame")
    return packets
