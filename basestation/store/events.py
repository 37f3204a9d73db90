"""What happened to a node's crop or view, by date."""

import dataclasses
from sqlite3 import Connection
from typing import Literal

from node.errors import SparsefieldError

MAX_TEXT, MAX_EVENTS = 500, 10_000

EventKind = Literal["note", "break", "left_out"]


@dataclasses.dataclass(frozen=True)
class Event:
    kind: EventKind
    """No slope crosses a `break`, and the frames from `time` to `until` may be `left_out`."""
    time: float
    text: str
    until: float | None = None
    id: int | None = None
    """None for one that follows from a change to a region or to the node's settings."""


def add_event(db: Connection, node_id: int, event: Event) -> None:
    if not event.text.strip():
        raise SparsefieldError("say in a few words what happened")
    if len(event.text) > MAX_TEXT or not event.text.isprintable():
        raise SparsefieldError(f"a note is one line of up to {MAX_TEXT} letters")
    if (event.kind == "left_out") != (event.until is not None and event.until > event.time):
        raise SparsefieldError("frames that are left out need an end, after their start")
    (count,) = db.execute("SELECT count(*) FROM events WHERE node_id = ?", (node_id,)).fetchone()
    if count >= MAX_EVENTS:
        raise SparsefieldError(f"a node has at most {MAX_EVENTS} notes")
    row = (node_id, event.kind, event.time, event.text, event.until)
    db.execute("REPLACE INTO events (node_id, kind, time, text, until) VALUES (?, ?, ?, ?, ?)", row)


def list_events(db: Connection, node_id: int) -> list[Event]:
    query = "SELECT kind, time, text, until, id FROM events WHERE node_id = ? ORDER BY time, id"
    return [Event(*row) for row in db.execute(query, (node_id,))]


def remove_event(db: Connection, node_id: int, event_id: int) -> bool:
    query = "DELETE FROM events WHERE node_id = ? AND id = ?"
    return db.execute(query, (node_id, event_id)).rowcount > 0
