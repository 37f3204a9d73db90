"""The API for crop measurements."""

import dataclasses
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Response

from basestation.kinds.pictures.crop import tables
from basestation.kinds.pictures.crop.curves import Day
from basestation.kinds.pictures.crop.history import History
from basestation.kinds.pictures.crop.measurements import MEASUREMENTS, with_fields
from basestation.store.events import Event
from basestation.store.label_history import label_histories
from basestation.support.sampling import evenly
from basestation.web.dependencies import AnySpan, Count, NodeId, Nodes, Settings, Span, Store
from basestation.web.downloads import Tables
from node.crop import FRAME

router = APIRouter(prefix="/api", tags=["crop"])

_Figures: Any = with_fields(MEASUREMENTS, list[float | None])


@dataclasses.dataclass(frozen=True)
class Curve(_Figures):
    """The lists of figures are of usable frames, and as long as `time`."""

    days: list[Day]
    time: list[float]
    events: list[Event]
    """All of the camera's and the region's, in any span."""
    cover_doubt: float | None
    """Points by which cover may be off, where it is estimated from reconstructions."""


@router.get("/crop.csv", response_class=Response)
def every_frame(db: Store, config: Settings, node: Nodes, span: AnySpan, send: Tables) -> Response:
    """A row for each camera, region and frame."""
    return send("crop", tables.frames_csv(db, config.site, node, span), node)


@router.get("/crop-daily.csv", response_class=Response)
def every_day(db: Store, config: Settings, node: Nodes, span: AnySpan, send: Tables) -> Response:
    """A row for each camera, region and local day."""
    return send("crop-daily", tables.daily_csv(db, config.site, node, span), node)


@router.get("/nodes/{node}/curve")
def curve(
    node: str,
    node_id: NodeId,
    db: Store,
    config: Settings,
    span: Span,
    region: str = FRAME,
    measured_on: Literal["original", "reconstruction"] | None = None,
    count: Count = 600,
) -> Curve:
    """A region's daily summaries, and some of its readings.

    Without `measured_on`, a drawn region has the readings of originals wherever there are some.
    """
    history = History(db, node_id)
    named = [each for each in history.regions if each.name == region]
    named.sort(key=lambda each: not each.is_drawn)
    if not (chosen := next((r for r in named if measured_on in (None, r.measured_on)), None)):
        raise HTTPException(404, f"this camera has no region named {region!r}")
    exact = named[1] if chosen.is_drawn and named[1:] and not measured_on else None
    days, readings = history.span(chosen, config.site, label_histories(db)[node], *span, exact)
    doubt = history.doubt(chosen, exact, *span) if chosen.is_drawn else None
    some = evenly(readings[readings["flags"] == 0], count)
    figures: dict[str, Any] = {each.key: each.listed(some) for each in MEASUREMENTS}
    return Curve(days, some["captured"].round(3).tolist(), history.events(chosen), doubt, **figures)
