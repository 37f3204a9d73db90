"""A photograph of what a camera's alert is about."""

import time
from collections.abc import Sequence
from sqlite3 import Connection

from basestation.alerts.notices import add_photograph_notices
from basestation.alerts.settings import AlertSettings
from basestation.kinds.pictures.orders import table
from basestation.kinds.pictures.orders.asking import ask_for_close_up
from basestation.store.alerts import fired_since
from basestation.store.database import transaction
from node.support.clock import DAY

_SEEN_IN_A_PICTURE = ("fall", "decline", "blocked", "moved")
_FRESH_SECONDS = 3600


def photograph_alerts(db: Connection, settings: AlertSettings, willing: Sequence[int]) -> None:
    """`willing` are the nodes that take commands."""
    now = time.time()
    for incident, node_id, kind in fired_since(db, now - _FRESH_SECONDS):
        if kind not in _SEEN_IN_A_PICTURE or node_id not in willing:
            continue
        has_room = table.asked_since(db, node_id, "alert", now - DAY) < settings.close_ups_a_day
        if has_room and not table.has_order_for_alert(db, node_id, incident):
            ask_for_close_up(db, node_id, cause="alert", alert=incident)
    for order_id, incident, node in table.unnoticed_photographs(db):
        with transaction(db):
            if settings.attach_close_ups:
                add_photograph_notices(settings.notify, db, incident, node, order_id)
            table.mark_noticed(db, order_id)
