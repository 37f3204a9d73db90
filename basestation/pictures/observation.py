"""What one shaped frame says about its picture."""

import dataclasses
from collections.abc import Sequence
from typing import cast

import numpy as np

from node.packet import Packet
from node.packets.shaped import Layout
from node.packets.shaped_plan import ShapedPlan, to_variance
from node.sensing.bands import band_edges
from node.sensing.colour_axes import ColourAxes
from node.sensing.trellis import DISTORTION


@dataclasses.dataclass(frozen=True, eq=False)
class Observation:
    """Rotated coefficients in grey levels, each the true value plus noise of a known variance.

    They are sorted by `place` in band order. `variances` [3, bands] is NaN where none was sent.
    """

    axes: ColourAxes
    variances: np.ndarray
    plane: np.ndarray
    place: np.ndarray
    value: np.ndarray
    noise: np.ndarray

    @classmethod
    def read(cls, packets: Sequence[Packet]) -> "Observation":
        first = packets[0]
        plan = cast(ShapedPlan, first.plan)
        layout = Layout(first.header, plan, first.length)
        rows, levels = layout.read({packet.index: packet.payload for packet in packets})
        variances = np.full((3, len(band_edges(first.size)) - 1), np.nan, np.float32)
        planes, bands, gains = plan.gains(variances.shape[1])
        variances[planes, bands] = to_variance(gains)
        # A level is the mean of the values that round to it, so it falls short of them.
        kept = 1 - DISTORTION[rows.bits]
        order = rows.place.argsort(kind="stable")
        return cls(
            plan.axes,
            variances,
            rows.plane[order].astype(np.uint8),
            rows.place[order].astype(np.int32),
            (levels / kept)[order].astype(np.float32),
            (rows.variance * (1 / kept - 1))[order].astype(np.float32),
        )
