"""The API for the way back to a camera: its settings, and close-ups."""

import dataclasses
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, HTTPException, Path, Query, Response
from pydantic import Field

from basestation.kinds.pictures.orders import asking, close_ups, table
from basestation.kinds.pictures.orders.close_ups import Listed
from basestation.kinds.pictures.orders.forecast import Forecast, forecast
from basestation.store import nodes
from basestation.store.database import transaction
from basestation.web.dependencies import NodeId, Store
from node.crop import WHOLE, Box
from node.errors import SparsefieldError
from node.protocol.orders import Change

router = APIRouter(prefix="/api", tags=["commands"])

Values = Annotated[dict[str, Any], Body(examples=[{"camera.every": 300, "camera.hours": None}])]

_CHANGES_LISTED = 20


@dataclasses.dataclass(frozen=True)
class AskedSettings:
    id: int
    values: dict[str, Any]
    state: str
    """`waiting`, `taken` by the node, `done` or `failed`."""
    problem: str | None
    asked: float


@dataclasses.dataclass(frozen=True)
class NodeSettings:
    takes_commands: bool
    why_not: str | None
    sleeps: bool
    in_force: dict[str, Any]
    """As the node last told. A key that is left out has its default."""
    from_station: list[str]
    asked: list[AskedSettings]
    """The newest first."""


@dataclasses.dataclass(frozen=True)
class Wish:
    at: Annotated[float, Field(allow_inf_nan=False)] | None = None
    box: Box = WHOLE
    bytes: int | None = None


def _close_up(node_id: NodeId, db: Store, number: Annotated[int, Path(ge=0, lt=2**63)]) -> Listed:
    if found := close_ups.find_close_up(db, node_id, number):
        return found
    raise HTTPException(404, f"this node has no close-up {number}")


CloseUp = Annotated[Listed, Depends(_close_up)]


@router.get("/nodes/{node}/settings")
def read_settings(node_id: NodeId, db: Store) -> NodeSettings:
    """What is in force, and what has been asked for."""
    try:
        standing = asking.willing(db, node_id)
    except SparsefieldError as error:
        return NodeSettings(False, str(error), False, {}, [], [])
    asked = [
        AskedSettings(
            row["id"], Change.from_bytes(row["body"]).values, *(row[key] for key in _OUTCOME)
        )
        for row in table.orders_of(db, node_id, Change, _CHANGES_LISTED)
    ]
    told = standing.settings or {"in_force": {}, "from_station": []}
    return NodeSettings(True, None, standing.sleeps, told["in_force"], told["from_station"], asked)


_OUTCOME = ("state", "problem", "asked")


@router.patch("/nodes/{node}/settings", status_code=202)
def change_settings(node_id: NodeId, db: Store, values: Values) -> dict[str, int]:
    """Keys are as in the node's file. With `null`, the file rules again."""
    return {"id": asking.ask_for_settings(db, [node_id], values)[0]}


@router.patch("/settings", status_code=202)
def change_many(
    db: Store,
    values: Values,
    node: Annotated[list[str] | None, Query(description="By default, all that take them")] = None,
) -> dict[str, int]:
    """The same for several cameras. Returns each one's request."""
    names = list(dict.fromkeys(node or [name for _, name in table.willing_nodes(db)]))
    ids = asking.ask_for_settings(db, [nodes.node_id(db, name) for name in names], values)
    return dict(zip(names, ids, strict=True))


@router.get("/nodes/{node}/close-up-cost")
def cost(node_id: NodeId, db: Store, bytes: int | None = None) -> Forecast:
    """What a close-up would cost, and about when it would come. It asks for nothing."""
    return forecast(db, node_id, bytes)


@router.post("/nodes/{node}/close-ups", status_code=202)
def ask_for_close_up(node_id: NodeId, db: Store, wish: Wish) -> Listed:
    """Of the picture nearest to `at`, by default the newest. `box` is as for a region."""
    order_id = asking.ask_for_close_up(db, node_id, wish.at, wish.box, wish.bytes)
    return _close_up(node_id, db, order_id)


@router.get("/nodes/{node}/close-ups")
def list_close_ups(
    node_id: NodeId, db: Store, count: Annotated[int, Query(ge=1, le=10_000)] = 100
) -> list[Listed]:
    """The last to be asked for comes first."""
    return close_ups.list_close_ups(db, node_id, count)


@router.get("/nodes/{node}/close-ups/{number}.{ending}", response_class=Response)
def photograph(db: Store, close_up: CloseUp, ending: Literal["avif", "png"]) -> Response:
    """As it came, or as a PNG."""
    if not (avif := close_ups.file_of(db, close_up.id)):
        raise HTTPException(404, f"close-up {close_up.id} is {close_up.state}")
    headers = {"Cache-Control": "private, max-age=600"}
    return Response(close_ups.converted(avif, ending.upper()), 200, headers, f"image/{ending}")


@router.delete("/nodes/{node}/close-ups/{number}", status_code=204)
def cancel(db: Store, close_up: CloseUp) -> None:
    """Only one that has not come. The node stops when it next hears from the station."""
    with transaction(db):
        if close_ups.file_of(db, close_up.id):
            raise SparsefieldError(f"close-up {close_up.id} has come, and is kept with its frame")
        table.set_state(db, close_up.id, "cancelled")
