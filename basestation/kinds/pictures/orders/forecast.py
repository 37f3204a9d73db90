"""What a close-up will cost, and about when it will have come."""

import dataclasses
import math
import time
from sqlite3 import Connection

import numpy as np

from basestation.kinds.pictures.orders import table
from basestation.kinds.pictures.orders.asking import close_up_bytes, willing
from basestation.store.frames import arrival_times
from node.protocol.orders import CloseUp
from node.protocol.replies import PHOTOGRAPH_OVERHEAD, RADIO_MARGIN
from node.support.clock import DAY

_MAKING_SECONDS = 10
_SLOW_BYTES_A_SECOND = 10_000
_DUTY_CYCLE = 0.01
_ONE_WAKING_SECONDS = 120


@dataclasses.dataclass(frozen=True)
class Forecast:
    bytes: int
    airtime: float | None
    """Seconds, on a radio."""
    seconds: float | None
    """Until it has come, roughly. None if that cannot be told yet."""
    waits_for_node: bool
    """Whether the node hears of it only when it next wakes or sends."""
    has_room: bool
    """False if the radio's pictures leave no airtime for it."""


def forecast(db: Connection, node_id: int, most_bytes: int | None) -> Forecast:
    """Behind the close-ups that are on their way."""
    standing = willing(db, node_id)
    size, link = close_up_bytes(standing, most_bytes), standing.capacity
    tasks = [table.order_of(order).task for order in table.open_orders(db, node_id)]
    sizes = [size, *(task.most_bytes for task in tasks if isinstance(task, CloseUp))]
    waits = bool(standing.sleeps or link.piece_bytes)
    wait = _until_next_contact(db, node_id) if waits else 0
    if link.piece_bytes:
        pieces = [
            math.ceil(RADIO_MARGIN * math.ceil((each + PHOTOGRAPH_OVERHEAD) / link.piece_bytes))
            for each in sizes
        ]
        airtime, days = pieces[0] * link.airtime, (sum(pieces) - 1) // max(1, link.pieces_a_day)
        sending = days * DAY + sum(pieces) * link.airtime / _DUTY_CYCLE
    else:
        airtime, sending = None, sum(_MAKING_SECONDS + n / _SLOW_BYTES_A_SECOND for n in sizes)
    has_room = bool(link.pieces_a_day or not link.piece_bytes)
    seconds = wait + sending if has_room and wait is not None else None
    return Forecast(size, airtime, seconds, waits, has_room)


def _until_next_contact(db: Connection, node_id: int) -> float | None:
    arrivals = np.sort(arrival_times(db, node_id, 50))
    gaps = np.diff(arrivals)
    if not (gaps := gaps[gaps > _ONE_WAKING_SECONDS]).size:
        return None
    usual = float(np.median(gaps))
    return usual - (time.time() - float(arrivals[-1])) % usual
