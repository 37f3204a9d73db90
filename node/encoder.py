"""Pictures in, packets out."""

from dataclasses import replace

import numpy as np

from node.errors import SparsefieldError
from node.packets import dense, planning, trailer
from node.packets.header import COUNTER_PERIOD, Header
from node.packets.shaped import Layout
from node.packets.shaped_plan import ShapedPlan, mean_bits
from node.packets.trailer import CropReport, Share
from node.sensing import spectrum
from node.sensing.bands import bands_for
from node.sensing.steadiness import Steadiness
from node.settings import Sensing


class Encoder:
    """Measures one camera's pictures. `state` is what an earlier encoder's `state()` gave."""

    def __init__(self, sensing: Sensing, state: bytes = b"") -> None:
        self.sensing = sensing
        self._steadiness = Steadiness.from_bytes(state)
        if sensing.ratio is None:
            self._count, self._length = planning.split_budget(sensing.budget, sensing.packet)
            self._parity = planning.choose_parity(self._count, sensing.expect_loss)
        else:
            self._length = sensing.packet
            _, self._count = dense.frame_shape(
                sensing.size, sensing.ratio, sensing.seed, sensing.packet
            )

    def encode(
        self, picture: np.ndarray, frame: int = 0, crop: CropReport | None = None
    ) -> list[bytes]:
        """`picture` is uint8 [height, width, 3], and `frame` goes up by one with each.

        `crop` travels in the same packets, within the same budget.
        """
        sensing = self.sensing
        shape = (*sensing.size[::-1], 3)
        if picture.shape != shape or picture.dtype != np.uint8:
            raise SparsefieldError(
                f"the picture is {picture.dtype} {picture.shape}, but must be uint8 {shape}"
            )
        counter = int(frame) % COUNTER_PERIOD
        share = self.share(len(crop.regions)) if crop else None
        length = self._length - (share.bytes if share else 0)
        header = Header(sensing.ratio is None, sensing.size, counter, self._count)
        if sensing.ratio is None:
            packets = self._shaped(picture, header, length)
        else:
            packets = dense.encode(picture, counter, sensing.ratio, sensing.seed, length)
        if not (crop and share):
            return packets
        return [
            trailer.attach(packet, replace(header, count=len(packets), index=index), crop, share)
            for index, packet in enumerate(packets)
        ]

    def share(self, regions: int) -> Share | None:
        """How the readings of so many regions fit into a frame's packets."""
        return Share.fit(regions, self._count, self._length)

    def regions_a_frame(self, regions: int) -> int:
        """If it is fewer than `regions`, they take turns."""
        share = self.share(regions)
        return min(regions, share.each * self._count) if share else 0

    def state(self) -> bytes:
        return self._steadiness.to_bytes()

    def _shaped(self, picture: np.ndarray, header: Header, length: int) -> list[bytes]:
        bands, budget = bands_for(header.size), self._count * length
        coefficients = spectrum.analyse(picture.astype(np.float32))
        ordered = bands.gather(coefficients)
        before = Steadiness() if self.sensing.stills else self._steadiness
        schedule, self._steadiness = before.advance(*planning.survey(ordered, bands, budget))
        axes = self._steadiness.axes
        ordered = axes.matrix().astype(np.float32) @ ordered

        width = mean_bits(budget)
        colour = coefficients[:, 0, 0] @ spectrum.COLOUR / np.sqrt(picture.size / 3)
        means = tuple(round(level * ((1 << width) - 1) / 255) for level in colour.tolist())
        plan = ShapedPlan(schedule, self._parity, width, means, axes, 1, ((), (), ()))
        variances = bands.means(ordered * ordered)
        plan = planning.describe_bands(plan, header, length, variances, bands.lengths)
        layout = Layout(header, plan, length)
        return layout.write(bands.rotate(ordered[:, : bands.reach(layout.rows.place)]))
