"""The API for crop measurements."""

import dataclasses
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Response

from basestation.kinds.pictures.crop import curves, regions, tables
from basestation.kinds.pictures.crop.curves import Day
from basestation.kinds.pictures.crop.measurements import MEASUREMENTS, with_fields
from basestation.kinds.pictures.table import latest_shape
from basestation.store.nodes import nodes_and_kinds
from basestation.support.sampling import evenly
from basestation.web.dependencies import Count, NodeId, Settings, Span, Store
from basestation.web.downloads import download
from node.crop import FRAME, Box

router = APIRouter(prefix="/api", tags=["crop"])

Nodes = Annotated[list[str] | None, Query(description="Only these nodes; all by default")]


@dataclasses.dataclass(frozen=True)
class ListedRegion:
    name: str
    measured_on: str
    box: Box | None
    pending: bool


@dataclasses.dataclass(frozen=True)
class NewRegion:
    name: str
    box: Box


_Figures: Any = with_fields(MEASUREMENTS, list[float])


@dataclasses.dataclass(frozen=True)
class Curve(_Figures):
    """The lists are of usable frames, and of one length."""

    days: list[Day]
    time: list[float]


@router.get("/crop.csv", response_class=Response)
def every_frame(db: Store, config: Settings, node: Nodes = None) -> Response:
    """A row for each camera, region and frame."""
    nodes_and_kinds(db, node)  # An unknown name is refused before the download begins.
    return download("crop.csv", "text/csv", tables.frames_csv(db, config.site, node))


@router.get("/crop-daily.csv", response_class=Response)
def every_day(db: Store, config: Settings, node: Nodes = None) -> Response:
    """A row for each camera, region and local day."""
    nodes_and_kinds(db, node)
    return download("crop-daily.csv", "text/csv", tables.daily_csv(db, config.site, node))


@router.get("/nodes/{node}/regions")
def list_regions(node_id: NodeId, db: Store) -> list[ListedRegion]:
    """`pending` while a drawn region's earlier pictures are being measured."""
    drawn, shape = regions.drawn_boxes(db, node_id), latest_shape(db, node_id)
    boxes = {id_: each.on(shape) for id_, each in drawn.items() if shape}
    return [
        ListedRegion(each.name, each.measured_on, boxes.get(each.ids[0]) or each.box, each.pending)
        for each in regions.list_regions(db, node_id)
    ]


@router.post("/nodes/{node}/regions", status_code=204)
def draw_region(node_id: NodeId, db: Store, region: NewRegion) -> None:
    """`box` is left, top, width and height as shares of the picture's sides."""
    regions.draw_region(db, node_id, region.name, region.box)


@router.delete("/nodes/{node}/regions", status_code=204)
def erase_region(node_id: NodeId, db: Store, name: str) -> None:
    if not regions.erase_region(db, node_id, name):
        raise HTTPException(404, f"this camera has no drawn region named {name!r}")


@router.get("/nodes/{node}/curve")
def curve(
    node_id: NodeId,
    db: Store,
    config: Settings,
    span: Span,
    region: str = FRAME,
    measured_on: Literal["original", "reconstruction"] | None = None,
    count: Count = 600,
) -> Curve:
    """A region's daily summaries, and some of its readings."""
    for each in regions.list_regions(db, node_id):
        if each.name == region and measured_on in (None, each.measured_on):
            break
    else:
        raise HTTPException(404, f"this camera has no region named {region!r}")
    days, readings = curves.read_span(db, each.ids, config.site.zone, span.since, span.until)
    some = evenly(readings[readings["flags"] == 0], count)
    figures = {each.key: each.of(some).round(each.decimals).tolist() for each in MEASUREMENTS}
    return Curve(days, some["captured"].round(3).tolist(), **figures)
