"""What the station asks of its cameras by itself."""

from sqlite3 import Connection

from basestation.alerts.close_ups import photograph_alerts
from basestation.config import Config
from basestation.kinds import KINDS
from basestation.kinds.pictures.orders import drawn
from basestation.kinds.pictures.orders.daily import ask_for_daily
from basestation.kinds.pictures.orders.table import nodes_with_room
from basestation.store import queue
from basestation.store.database import transaction
from node.protocol.envelope import PICTURE


def give_own_orders(db: Connection, config: Config) -> None:
    willing = {row["id"]: row["name"] for row in nodes_with_room(db)}
    photograph_alerts(db, config.station.alerts, list(willing))
    for node_id in willing.keys() & drawn.nodes_with_drawn_regions(db):
        if drawn.has_next_step(db, node_id):
            with transaction(db):
                drawn.take_next_step(db, node_id)
    behind = {node_id for node_id, _ in queue.waiting(db)}  # Their noon may be yet to come in.
    for node_id, name in willing.items():
        most_bytes = config.settings_for(name, KINDS[PICTURE]).daily_close_up
        if most_bytes and node_id not in behind:
            ask_for_daily(db, node_id, most_bytes, config.site.zone)
