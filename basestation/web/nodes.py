"""The API for the station and its nodes."""

import dataclasses
import time
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Request, Response

from basestation.kinds import latest_png
from basestation.kinds.node_summary import NodeSummary, summarise_nodes
from basestation.kinds.pictures.crop.measurements import MEASUREMENTS
from basestation.store.alerts import open_troubles
from basestation.store.nodes import find_node, set_retired, set_title
from basestation.store.removal import delete_node
from basestation.web.alerts import Alerting
from basestation.web.dependencies import NodeId, Settings, Store

router = APIRouter(prefix="/api", tags=["station"])

PNG: dict[int | str, dict[str, object]] = {200: {"content": {"image/png": {}}}}


@dataclasses.dataclass(frozen=True)
class Chart:
    title: str
    note: str
    decimals: int
    daily: str
    """The field of a curve's days that its line shows."""
    each: str | None
    """The field of the curve that its dots show."""
    each_note: str
    """In place of `note`, over a span so short that it shows only those."""


@dataclasses.dataclass(frozen=True)
class CardLine:
    label: str
    decimals: int
    unit: str
    key: str
    """The field of a node's `crop` that it shows."""


_CHARTS = [
    Chart(
        *daily.chart,
        daily.key,
        None if daily.slope_of else each.key,
        f"{each.unit or each.title}, picture by picture",
    )
    for each in MEASUREMENTS
    for daily in each.daily
    if daily.chart
]
_CARD = [CardLine(*each.card, each.unit, each.key) for each in MEASUREMENTS if each.card]


@dataclasses.dataclass(frozen=True)
class StationNow:
    time: float
    timezone: str
    problems: list[str]
    charts: list[Chart]
    card: list[CardLine]
    unheard: list[str]
    """The nodes in its settings that it has never heard."""
    broker: str
    topic: str
    needs_login: bool
    """These three say how a node reaches it."""
    has_location: bool


@router.get("/station")
def station(request: Request, db: Store, config: Settings) -> StationNow:
    """Its clock and time zone, what keeps it from taking frames in, and how it shows a crop."""
    settings, problems = config.station, request.app.state.vitals.problems()
    broker = settings.broker.url or f"mqtt://127.0.0.1:{settings.mqtt_port}"
    return StationNow(
        *(time.time(), config.site.zone.key, problems, _CHARTS, _CARD),
        unheard=[name for name in config.site.labels if find_node(db, name) is None],
        broker=broker,
        topic=settings.broker.topic,
        needs_login=settings.broker.username is not None,
        has_location=config.site.location is not None,
    )


@router.get("/nodes")
def nodes(db: Store, config: Settings) -> list[NodeSummary]:
    """Every node at a glance. A camera has `picture`, and a capacitance sensor `sensor`."""
    return summarise_nodes(db, config.site)


@router.get("/nodes/{node}")
def one_node(node: str, _: NodeId, db: Store, config: Settings) -> NodeSummary:
    return summarise_nodes(db, config.site, node)[0]


@router.patch("/nodes/{node}", status_code=204)
def change_node(
    node_id: NodeId,
    db: Store,
    incidents: Alerting,
    title: Annotated[str | None, Body()] = None,
    retired: Annotated[bool | None, Body()] = None,
) -> None:
    """Its `title` is what the page and the alerts call it. One that is `retired` fires none."""
    if title is not None:
        set_title(db, node_id, title.strip())
    if retired is not None:
        set_retired(db, node_id, retired)
    if retired:
        incidents.withdraw(open_troubles(db).get(node_id, []))


@router.delete("/nodes/{node}", status_code=204)
def remove_node(node: str, node_id: NodeId, db: Store, incidents: Alerting, confirm: str) -> None:
    """With all that is stored of it, for good. `confirm` must repeat its name."""
    if confirm != node:
        raise HTTPException(400, f"nothing was deleted: to confirm, give its name, {node}")
    incidents.withdraw(open_troubles(db).get(node_id, []))
    delete_node(db, node_id)


@router.get("/nodes/{node}/latest.png", response_class=Response, responses=PNG)
def latest_picture(node_id: NodeId, db: Store) -> Response:
    """The node's newest picture or tomogram."""
    if png := latest_png(db, node_id):
        return Response(png, media_type="image/png", headers={"Cache-Control": "no-cache"})
    raise HTTPException(404, "this node has no picture yet")
