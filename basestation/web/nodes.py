"""The API for the station, its nodes and its alerts."""

import dataclasses
import functools
import time
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from basestation.alerts.notices import add_notices
from basestation.kinds import latest_png
from basestation.kinds.node_summary import NodeSummary, summarise_nodes
from basestation.kinds.pictures.crop.measurements import MEASUREMENTS
from basestation.store.alerts import Alert, Incidents, list_alerts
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


@dataclasses.dataclass(frozen=True)
class CardLine:
    label: str
    decimals: int
    unit: str
    key: str
    """The field of a node's `crop` that it shows."""


_CHARTS = [
    Chart(*daily.chart, daily.key, None if daily.slope_of else each.key)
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


@router.get("/station")
def station(request: Request, config: Settings) -> StationNow:
    """Its clock and time zone, what keeps it from taking frames in, and how it shows a crop."""
    problems = request.app.state.vitals.problems()
    return StationNow(time.time(), config.site.zone.key, problems, _CHARTS, _CARD)


@router.get("/alerts")
def alerts(db: Store, cleared: Annotated[int, Query(ge=0, le=10_000)] = 20) -> list[Alert]:
    """All that are open, then the latest `cleared` of those that are over."""
    return list_alerts(db, cleared)


@router.delete("/alerts/{alert}", status_code=204)
def dismiss_silence(db: Store, config: Settings, alert: int) -> None:
    """For nodes that were taken down. They fire again only after they have been heard again."""
    tell = functools.partial(add_notices, config.station.alerts.notify)
    if not Incidents(db, tell).dismiss(alert):
        raise HTTPException(404, f"alert {alert} is not an open one of silent nodes")


@router.get("/nodes")
def nodes(db: Store, config: Settings) -> list[NodeSummary]:
    """Every node at a glance. A camera has `picture`, and a capacitance sensor `sensor`."""
    return summarise_nodes(db, config.site)


@router.get("/nodes/{node}")
def one_node(node: str, _: NodeId, db: Store, config: Settings) -> NodeSummary:
    return summarise_nodes(db, config.site, node)[0]


@router.get("/nodes/{node}/latest.png", response_class=Response, responses=PNG)
def latest_picture(node_id: NodeId, db: Store) -> Response:
    """The node's newest picture or tomogram."""
    if png := latest_png(db, node_id):
        return Response(png, media_type="image/png", headers={"Cache-Control": "no-cache"})
    raise HTTPException(404, "this node has no picture yet")
