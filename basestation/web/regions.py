"""The API for a camera's regions and its scale."""

import dataclasses
import math
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Body, HTTPException

from basestation.kinds.pictures.crop import drawing
from basestation.kinds.pictures.crop.history import History
from basestation.kinds.pictures.crop.regions import Region, list_regions
from basestation.kinds.pictures.orders.asking import ask_for_settings
from basestation.kinds.pictures.orders.drawn import progress_of
from basestation.store.label_history import change_labels, label_histories
from basestation.store.labels import SCALE, WHOLE_NODE
from basestation.web.dependencies import Moment, NodeId, Store, Time
from basestation.web.shown import Point, Shown
from node.crop import FRAME, Area, Box
from node.crop.areas import Polygon, bounds_of, check_area, share_of, write_area
from node.errors import SparsefieldError
from node.protocol.remote_keys import REGION

router = APIRouter(prefix="/api/nodes/{node}", tags=["regions"])

Cells = Annotated[int, Body(ge=1, le=63)]


@dataclasses.dataclass(frozen=True)
class ListedRegion:
    name: str
    key: str
    measured_on: str
    box: Box | None
    """Only a drawn region has one. For a polygon it is the bounds."""
    pending: bool
    polygon: tuple[Point, ...] | None
    outline: list[list[Point]]
    """Lines through points. There are none if it is not known where the region lies.

    A node's region may run beyond the edges of a picture that lacks its sides.
    """
    labels: dict[str, str]
    on_node: str | None
    """For a drawn one: `asked`, `surveying` its card, `measured`, or `refused: ` and why."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Placed:
    box: Box | None = None
    polygon: tuple[Point, ...] | None = None

    def area(self) -> Area | None:
        return self.box if self.polygon is None else Polygon(self.polygon)


@dataclasses.dataclass(frozen=True)
class NewRegion(_Placed):
    name: str


@dataclasses.dataclass(frozen=True)
class RegionChange(_Placed):
    name: str | None = None
    since: Time = 0
    """Its pictures before this time keep its old place, and its curve has a break there."""


@router.get("/regions")
def regions(node: str, node_id: NodeId, db: Store, at: Moment | None = None) -> list[ListedRegion]:
    """As they lie now, or lay `at` a time. `pending` while earlier pictures are being measured."""
    history, time = History(db, node_id), math.inf if at is None else at
    shown, progress = Shown.at(db, history, node_id, time), progress_of(db, node_id)
    labels, listed = label_histories(db)[node].period_at(time), []
    for each in history.regions:
        area = shown.area_of(each) if shown and each.key != FRAME else None
        outline = shown.outline_of(each) if shown and area else []
        as_drawn = area or history.place_of(each, time).area if each.is_drawn else None
        listed.append(
            ListedRegion(
                *(each.name, each.key, each.measured_on),
                box=bounds_of(as_drawn) if as_drawn else None,
                pending=each.pending,
                polygon=tuple(outline[0][:-1]) if isinstance(area, Polygon) else None,
                outline=outline,
                labels=labels.get(each.key, {}),
                on_node=progress.get(each.key) if each.is_drawn else None,
            )
        )
    return listed


@router.post("/regions", status_code=204)
def draw_region(node_id: NodeId, db: Store, region: NewRegion) -> None:
    """A `box` is left, top, width and height, and a `polygon` corners, as shares of the sides."""
    if (area := region.area()) is None:
        raise HTTPException(422, "a region needs a box or a polygon")
    drawing.draw_regions(db, node_id, {region.name: area})


@router.post("/regions/grid", status_code=204)
def draw_grid(
    node_id: NodeId,
    db: Store,
    name: Annotated[str, Body()],
    box: Annotated[Box, Body()],
    rows: Cells,
    columns: Cells,
) -> None:
    """Divides the box into regions named NAME-1, NAME-2 and so on, row by row."""
    drawing.draw_regions(db, node_id, drawing.grid_of(name, box, rows, columns))


@router.patch("/regions", status_code=204)
def change_region(node_id: NodeId, db: Store, name: str, change: RegionChange) -> None:
    """Renames or moves it. One of the node's is moved by asking the node, from its next picture."""
    region = _named(db, node_id, name)
    if change.name not in (None, region.name):
        drawing.rename_region(db, node_id, region, change.name or "")
    if (area := change.area()) is None:
        return
    if region.is_drawn:
        drawing.move_region(db, node_id, region, area, change.since)
    else:
        check_area(f"region {region.name}", area)
        on_view = write_area(_shown(db, node_id, None).on_view(area))
        ask_for_settings(db, [node_id], {REGION + region.key: np.round(on_view, 6).tolist()})


@router.delete("/regions", status_code=204)
def erase_region(node_id: NodeId, db: Store, name: str) -> None:
    drawing.erase_region(db, node_id, _named(db, node_id, name, drawn=True))


@router.put("/scale", status_code=204)
def set_scale(
    node: str,
    node_id: NodeId,
    db: Store,
    line: Annotated[tuple[Point, Point], Body()],
    cm: Annotated[float, Body(gt=0, lt=1e6)],
    at: Annotated[Time | None, Body()] = None,
) -> None:
    """From the length of a line on the newest picture or that `at` a time, the label `view_cm2`."""
    shown, ((left, top), (right, bottom)) = _shown(db, node_id, at), line
    aspect = shown.picture.aspect
    if not 0.02 <= (widths := math.hypot(right - left, (bottom - top) / aspect)) < 100:
        raise SparsefieldError("draw a longer line, along something whose length you know")
    share = share_of(shown.part()) * share_of(shown.history.layout_at(shown.time).crop)
    area = (cm / widths) ** 2 / aspect / share
    change_labels(db, {node: {WHOLE_NODE: {SCALE: f"{float(f'{area:.4g}'):.10g}"}}}, None)


def _shown(db: Store, node_id: int, at: float | None) -> Shown:
    if shown := Shown.at(db, History(db, node_id), node_id, math.inf if at is None else at):
        return shown
    raise SparsefieldError("this node has no picture")


def _named(db: Store, node_id: int, name: str, drawn: bool = False) -> Region:
    """The drawn one, if the node measures it too."""
    for region in sorted(list_regions(db, node_id), key=lambda each: not each.is_drawn):
        if region.name == name and (region.is_drawn or not drawn):
            return region
    raise HTTPException(404, f"this camera has no {'drawn ' * drawn}region named {name!r}")
