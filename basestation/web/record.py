"""The API for what users add to the record: labels and notes."""

import dataclasses
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from basestation.kinds.pictures.crop import label_sheets
from basestation.kinds.pictures.crop.history import History
from basestation.store import events
from basestation.store.events import Event, EventKind
from basestation.store.label_history import change_labels, label_histories
from basestation.web.dependencies import Id, Moment, NodeId, Store, Time
from basestation.web.downloads import Tables

router = APIRouter(prefix="/api", tags=["labels and notes"])


@dataclasses.dataclass(frozen=True)
class LabelPeriod:
    since: float | None
    """None for the first."""
    labels: dict[str, dict[str, str]]
    """By the key of each region, and under an empty one for the whole node."""


@dataclasses.dataclass(frozen=True)
class NewEvent:
    kind: EventKind
    time: Time
    text: str
    until: Time | None = None


@router.get("/labels.csv", response_class=Response)
def label_sheet(db: Store, send: Tables) -> Response:
    """A row for each node and region, to be edited and sent back."""
    return send("labels", label_sheets.write_sheet(db), None)


@router.post("/labels.csv")
async def load_label_sheet(request: Request, db: Store, since: Moment | None = None) -> int:
    """The body is the file. Gives the number of its rows. `since` is as for a node's labels."""
    data = bytearray()
    async for part in request.stream():
        data += part[: label_sheets.MAX_SHEET_BYTES + 1 - len(data)]
    changes = await run_in_threadpool(label_sheets.read_sheet, db, bytes(data))
    await run_in_threadpool(change_labels, db, changes, since)
    return sum(map(len, changes.values()))


@router.get("/nodes/{node}/labels")
def labels(node: str, _: NodeId, db: Store) -> list[LabelPeriod]:
    history = label_histories(db)[node]
    return list(map(LabelPeriod, [None, *history.starts[1:]], history.periods))


@router.patch("/nodes/{node}/labels", status_code=204)
def edit_labels(
    node: str,
    _: NodeId,
    db: Store,
    labels: Annotated[dict[str, dict[str, str | None]], Body()],
    since: Annotated[Time | None, Body()] = None,
) -> None:
    """By region, or an empty name for the node. Null removes one.

    They hold from `since`, or else from when the node's labels last changed.
    """
    change_labels(db, label_sheets.checked_changes(db, {node: labels}), since)


@router.get("/nodes/{node}/events")
def list_events(node_id: NodeId, db: Store) -> list[Event]:
    """Notes, breaks and what is left out, with the breaks of each region."""
    history = History(db, node_id)
    every = (event for region in (None, *history.regions) for event in history.events(region))
    return sorted(dict.fromkeys(every), key=lambda event: event.time)


@router.post("/nodes/{node}/events", status_code=204)
def add_event(node_id: NodeId, db: Store, event: NewEvent) -> None:
    events.add_event(db, node_id, Event(**vars(event)))


@router.delete("/nodes/{node}/events/{event}", status_code=204)
def remove_event(node_id: NodeId, db: Store, event: Id) -> None:
    if not events.remove_event(db, node_id, event):
        raise HTTPException(404, "that note has already been removed")
