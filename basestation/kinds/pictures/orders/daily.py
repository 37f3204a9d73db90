"""One whole photograph a day, of the picture by daylight that is nearest to noon."""

import datetime
import time
from sqlite3 import Connection

import numpy as np

from basestation.kinds.pictures.crop.flags import Flag
from basestation.kinds.pictures.crop.readings import read_curve
from basestation.kinds.pictures.crop.regions import whole_ids
from basestation.kinds.pictures.orders import table
from basestation.kinds.pictures.orders.asking import ask_for_close_up, most_close_up_bytes, willing
from basestation.kinds.pictures.table import latest
from node.support.clock import DAY

_MOST_A_DAY = 2  # as a backlog goes through many days in one


def ask_for_daily(db: Connection, node_id: int, most_bytes: int, zone: datetime.tzinfo) -> None:
    """For the last noon that its pictures have passed, unless an earlier one is on its way."""
    asked = table.asked_since(db, node_id, "daily", time.time() - DAY)
    is_busy = any(order["cause"] == "daily" for order in table.open_orders(db, node_id))
    if is_busy or asked >= _MOST_A_DAY or not (newest := latest(db, node_id)):
        return
    date = datetime.datetime.fromtimestamp(newest["captured"] - DAY / 2, zone).date()
    noon = datetime.datetime.combine(date, datetime.time(12), zone).timestamp()
    day = noon - DAY / 2, noon + DAY / 2
    if table.has_order_within(db, node_id, "daily", *day):
        return
    curve = read_curve(db, whole_ids(db, node_id), *day)
    if len(times := curve["captured"][curve["flags"] & Flag.DARK == 0]):
        at = float(times[np.abs(times - noon).argmin()])
        most_bytes = min(most_bytes, most_close_up_bytes(willing(db, node_id)))
        ask_for_close_up(db, node_id, at, most_bytes=most_bytes, cause="daily")
