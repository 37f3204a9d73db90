"""Taking in a node's replies, and saying what it is to do next."""

from sqlite3 import Connection, Row

from basestation.kinds.pictures.orders import close_ups, drawn, table
from basestation.kinds.pictures.orders.asking import order_bytes
from basestation.kinds.pictures.orders.breaks import mark_change
from basestation.store import streams
from node.errors import PacketError
from node.protocol.orders import Change, CloseUp, Instruction, Survey
from node.protocol.radio_tags import EPOCHS
from node.protocol.replies import Piece, Reply, Result, Standing, join_shards


def record_reply(db: Connection, node_id: int, reply: Reply) -> None:
    """The caller holds the transaction."""
    if isinstance(reply, Standing):
        _record_standing(db, node_id, reply)
        return
    for order in table.open_orders(db, node_id):
        if order["label"] == reply.label:
            _record_piece(db, order, reply)


def instruction_for(db: Connection, node_id: int) -> Instruction | None:
    """A node holds one order of each kind, so that a long one keeps no other kind waiting."""
    if (standing := table.standing_of(db, node_id)) is None:
        return None
    orders = table.open_orders(db, node_id)
    taken = [order for order in orders if order["state"] == "taken"]
    busy = {order["kind"] for order in taken}
    due = next((table.order_of(order) for order in orders if order["kind"] not in busy), None)
    awaited = {order["label"]: order["held"] for order in taken}
    return Instruction(standing.epoch, standing.serial, awaited, due)


def _record_standing(db: Connection, node_id: int, standing: Standing) -> None:
    if streams.is_of_twin(db, node_id, standing.epoch % EPOCHS):
        return
    table.save_standing(db, node_id, standing)
    for order in table.open_orders(db, node_id):
        state: table.State = "taken" if order["label"] in standing.labels else "waiting"
        if standing.is_off:
            table.set_state(db, order["id"], "failed", "the node's file has camera.remote = false")
        elif state == "waiting" and len(order["body"]) > order_bytes(standing):
            table.set_state(db, order["id"], "failed", "it no longer fits into a downlink")
        elif state != order["state"]:
            table.set_state(db, order["id"], state)
    drawn.take_next_step(db, node_id)  # At once, while a board that sleeps is still awake.


def _record_piece(db: Connection, order: Row, piece: Piece) -> None:
    order_id = order["id"]
    # A node cuts its result afresh when its radio slows down.
    db.execute(
        "DELETE FROM pieces WHERE order_id = ? AND (length(shard) != ? OR ?)",
        (order_id, len(piece.shard), order["needed"] != piece.needed),
    )
    db.execute(
        "UPDATE orders SET needed = ?, state = 'taken' WHERE id = ?", (piece.needed, order_id)
    )
    db.execute("REPLACE INTO pieces VALUES (?, ?, ?)", (order_id, piece.number, piece.shard))
    (held,) = db.execute("SELECT count(*) FROM pieces WHERE order_id = ?", (order_id,)).fetchone()
    if held < piece.needed:
        return
    shards = dict(db.execute("SELECT number, shard FROM pieces WHERE order_id = ?", (order_id,)))
    try:
        result = Result.from_bytes(join_shards(shards, piece.needed))
        if result.is_done:
            _deliver(db, order, result.body)
        problem = None if result.is_done else result.body.decode(errors="ignore") or "no reason"
    except PacketError as error:
        problem = f"the node's answer is damaged: {error}"
    reason = problem and "".join(filter(str.isprintable, problem[:500]))
    table.set_state(db, order_id, "failed" if problem else "done", reason)


def _deliver(db: Connection, order: Row, body: bytes) -> None:
    if isinstance(wish := table.order_of(order).task, CloseUp):
        close_ups.save_close_up(db, order, wish, body)
    elif isinstance(wish, Change):
        mark_change(db, order["node_id"], wish)
    elif isinstance(wish, Survey):
        drawn.save_survey(db, order, wish, body)
