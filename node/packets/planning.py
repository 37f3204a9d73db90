"""The node's choices for a shaped frame. The station reads them from the plan."""

import dataclasses
import math
from functools import lru_cache

import numpy as np

from node.errors import SparsefieldError
from node.packets import limits
from node.packets.header import CHECK_BITS, Header
from node.packets.shaped import PROTECTED_SHARE
from node.packets.shaped_plan import MAX_GAIN, STRIDES, ShapedPlan, to_gain
from node.sensing.allocation import allocate
from node.sensing.bands import Bands
from node.sensing.erasure import MAX_SHARDS

_PLAN_SHARE = 0.45  # of a packet, past which its gains are described more coarsely
_PLAN_BITS = 100  # a first guess, to see which bands are worth describing
_DETAIL_KEPT = 2048
_DB_PER_DOUBLING = 3.2
_DB_FOR_LOST_PROTECTION = 9


def split_budget(budget: int, packet: int) -> tuple[int, int]:
    """How many packets a frame takes, and the bytes in each."""
    count = -(-budget // packet)
    if budget // count < limits.MIN_PACKET_BYTES:
        count -= 1
    if count > limits.MAX_FRAME_PACKETS:
        raise SparsefieldError(
            f"{budget} bytes would take {count} packets of {packet}, and a frame has at most"
            f" {limits.MAX_FRAME_PACKETS}: raise packet or lower bytes"
        )
    return count, min(packet, budget // count)


@lru_cache
def choose_parity(count: int, loss: float) -> int:
    """The parity packets that give the best mean picture, if packets are lost independently."""
    if not loss:
        return 0
    if count > MAX_SHARDS:
        raise SparsefieldError(
            f"expect-loss protects frames of up to {MAX_SHARDS} packets, and these have {count}:"
            " raise packet or lower bytes"
        )
    odds = [math.comb(count, n) * loss**n * (1 - loss) ** (count - n) for n in range(count)]

    def decibels(parity: int) -> float:
        kept = 1 - PROTECTED_SHARE * parity / count
        failure = sum(odds[parity + 1 :]) / sum(odds)
        return _DB_PER_DOUBLING * math.log2(kept) - _DB_FOR_LOST_PROTECTION * failure

    return max(range(count), key=decibels)


def survey(ordered: np.ndarray, bands: Bands, budget: int) -> tuple[np.ndarray, np.ndarray]:
    """Brightness detail at the edge of what `budget` bytes reach, and the colours' covariance.

    Every band counts alike in both, whatever its variance.
    """
    places = np.minimum([budget, 6 * budget], [bands.edges[-2], bands.edges[-1]])
    coarse, fine = bands.edges[bands.edges.searchsorted(places)]
    ordered = ordered[:, :fine]
    whitened = ordered / bands.spread(np.sqrt(bands.means((ordered**2).sum(axis=0)) + 0.01))
    detail = whitened[0, coarse :: -(-(fine - coarse) // _DETAIL_KEPT)]
    return detail, (whitened[:, :coarse] @ whitened[:, :coarse].T).astype(float)


def describe_bands(
    plan: ShapedPlan, header: Header, length: int, variances: np.ndarray, lengths: np.ndarray
) -> ShapedPlan:
    """`plan` with the gains of those bands, among `variances` [3, bands], that will get rows."""
    gains = to_gain(variances)
    packets = header.count - PROTECTED_SHARE * plan.parity
    budget = int(packets * max(8 * length - _PLAN_BITS, 5 * length))
    whole = np.round(gains).astype(int).ravel()
    rows = allocate(whole, np.tile(lengths, 3), plan.schedule, budget).rows.reshape(3, -1)
    used = (((rows > 0) & (gains > 0)) * np.arange(1, len(lengths) + 1)).max(axis=1)
    for stride in STRIDES:
        knots = tuple(_knots(gains[plane, :count], stride) for plane, count in enumerate(used))
        plan = dataclasses.replace(plan, stride=stride, knots=knots)
        if plan.write(header).length <= _PLAN_SHARE * 8 * length:
            return plan
    while plan.write(header).length + CHECK_BITS > 7 * length:
        last = max(plane for plane in range(3) if plan.knots[plane])
        knots = tuple(k[:-1] if plane == last else k for plane, k in enumerate(plan.knots))
        plan = dataclasses.replace(plan, knots=knots)
    return plan


def _knots(gains: np.ndarray, stride: int) -> tuple[int, ...]:
    if stride > 1:
        knot, offset = np.divmod(np.arange(len(gains)), stride)
        gains = np.log2(np.bincount(knot, 2 ** (gains + offset)) / np.bincount(knot))
    return tuple(min(MAX_GAIN, max(0, round(gain))) for gain in gains.tolist())
