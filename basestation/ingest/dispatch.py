"""Sending a station's instructions over MQTT."""

import threading
import time
from collections.abc import Callable
from sqlite3 import Connection

from basestation.kinds.pictures.orders import table
from basestation.kinds.pictures.orders.answering import instruction_for
from basestation.store.database import snapshot
from basestation.store.nodes import find_node
from node.protocol.orders import Instruction

_AGAIN_SECONDS = 10


class Dispatch:
    """Safe to share between threads. `send` takes a node's name."""

    def __init__(self, db: Connection, send: Callable[[str, Instruction], None]) -> None:
        self._db, self._send, self._lock = db, send, threading.Lock()
        self._offered: dict[str, tuple[int, float]] = {}
        """By node, the label of the last order that it was offered, and when."""

    def answer(self, node: str) -> None:
        """The node has told its standing."""
        if instruction := self._instruction(node):
            self._offer(node, instruction)

    def offer_new_orders(self) -> None:
        """Those that a command or the page has added. A node that is asleep asks when it wakes."""
        with self._lock:
            names = table.nodes_with_open_orders(self._db)
        for node in names:
            if (instruction := self._instruction(node)) and instruction.order:
                label, when = self._offered.get(node, (None, 0))
                if label != instruction.order.label or time.monotonic() > when + _AGAIN_SECONDS:
                    self._offer(node, instruction)

    def _offer(self, node: str, instruction: Instruction) -> None:
        if instruction.order:
            self._offered[node] = instruction.order.label, time.monotonic()
        self._send(node, instruction)

    def _instruction(self, node: str) -> Instruction | None:
        with self._lock, snapshot(self._db):
            node_id = find_node(self._db, node)
            standing = None if node_id is None else table.standing_of(self._db, node_id)
            if node_id is None or standing is None or standing.capacity.piece_bytes:
                return None
            return instruction_for(self._db, node_id)
