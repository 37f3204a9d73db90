"""Pictures in, packets out."""

import numpy as np

from node.errors import SparsefieldError
from node.packets.trailer import CropReport
from node.settings import Sensing
from node.ways import way_for


class Encoder:
    """Measures one camera's pictures, as `sensing` says.

    `state` is what an earlier encoder's `state()` gave, to go on where that one left off.
    """

    def __init__(self, sensing: Sensing, state: bytes = b"") -> None:
        self.sensing = sensing
        self._way = way_for(sensing)(sensing, state)

    def encode(
        self, picture: np.ndarray, frame: int = 0, crop: CropReport | None = None
    ) -> list[bytes]:
        """`picture` is uint8 [height, width, 3], and `frame` goes up by one with each.

        `crop` travels in the same packets, within the same budget.
        """
        shape = (*self.sensing.size[::-1], 3)
        if picture.shape != shape or picture.dtype != np.uint8:
            raise SparsefieldError(
                f"the picture is {picture.dtype} {picture.shape}, but must be uint8 {shape}"
            )
        return self._way.encode(picture, int(frame), crop)

    def confirm(self, frame: int) -> None:
        """Say that the station has `frame`. Change frames build only on those that it has."""
        self._way.confirm(int(frame))

    def regions_a_frame(self, regions: int) -> int:
        """How many regions' readings fit. If it is fewer than `regions`, they take turns."""
        return self._way.regions_a_frame(regions)

    def state(self) -> bytes:
        return self._way.state()
