"""For a command that stays until its order has been carried out."""

import time
from sqlite3 import Connection

from basestation.kinds.pictures.orders import table
from node.errors import SparsefieldError

_POLL_SECONDS = 0.2
_WHY = {
    "waiting": "has not answered yet. Is the station running, and the node awake?"
    " On a radio, it hears a request only after it next sends.",
    "taken": "has the command, but its answer has not all come.",
}


def wait_until_done(db: Connection, order_id: int, node: str, deadline: float) -> None:
    """Raises with the reason if it is not. `deadline` is by `time.monotonic`."""
    while (order := table.find_order(db, order_id)) and order["state"] in _WHY:
        if time.monotonic() >= deadline:
            raise SparsefieldError(f"{node} {_WHY[order['state']]} The request stays open")
        time.sleep(_POLL_SECONDS)
    if order is None or order["state"] == "cancelled":
        raise SparsefieldError(f"the request to {node} was cancelled")
    if order["state"] == "failed":
        raise SparsefieldError(f"{node} could not do it: {order['problem']}")
