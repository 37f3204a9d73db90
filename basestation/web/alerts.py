"""The API for alerts, and for the thresholds that users set."""

import dataclasses
import functools
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, HTTPException, Query

from basestation.alerts.notices import add_notices
from basestation.alerts.thresholds import READINGS
from basestation.kinds import KINDS
from basestation.kinds.pictures.crop.regions import list_regions
from basestation.store import thresholds
from basestation.store.alerts import Alert, Incidents, list_alerts
from basestation.store.nodes import kinds_of
from basestation.store.thresholds import Threshold
from basestation.web.dependencies import Id, NodeId, Settings, Store
from node.crop import FRAME
from node.errors import SparsefieldError

router = APIRouter(prefix="/api", tags=["alerts"])


def _incidents(db: Store, config: Settings) -> Incidents:
    return Incidents(db, functools.partial(add_notices, config.station.alerts.notify))


Alerting = Annotated[Incidents, Depends(_incidents)]


@dataclasses.dataclass(frozen=True)
class NodeThresholds:
    readings: dict[str, tuple[str, str]]
    """Those that this node has, each with its title and unit."""
    thresholds: list[Threshold]


@router.get("/alerts")
def alerts(
    db: Store,
    cleared: Annotated[int, Query(ge=0, le=10_000)] = 20,
    before: Annotated[int | None, Query(ge=1, lt=2**63)] = None,
) -> list[Alert]:
    """All that are open, then the latest `cleared` of the others; or only those `before` an id."""
    return list_alerts(db, cleared, before)


@router.delete("/alerts/{alert}", status_code=204)
def dismiss(incidents: Alerting, alert: Id) -> None:
    """It fires again only after its trouble has ended."""
    if not incidents.dismiss(alert):
        raise HTTPException(404, f"alert {alert} is not an open one")


@router.get("/nodes/{node}/thresholds")
def list_thresholds(node_id: NodeId, db: Store) -> NodeThresholds:
    kinds = [*(KINDS[code].name for code in kinds_of(db, node_id)), None]
    readings = {key: each for kind in kinds for key, each in READINGS[kind].items()}
    return NodeThresholds(readings, thresholds.list_thresholds(db).get(node_id, []))


@router.post("/nodes/{node}/thresholds", status_code=204)
def set_threshold(
    node_id: NodeId,
    db: Store,
    reading: Annotated[str, Body()],
    side: Annotated[Literal["above", "below"], Body()],
    value: Annotated[float, Body(allow_inf_nan=False)],
    region: Annotated[str, Body()] = FRAME,
) -> None:
    if reading not in (known := list_thresholds(node_id, db).readings):
        raise SparsefieldError(f"this node has no reading {reading!r}, only {', '.join(known)}")
    if known[reading][1] == "%" and not 0 <= value <= 100:
        raise SparsefieldError(f"{known[reading][0]} lies between 0 and 100%, and not at {value:g}")
    keys = {each.name: each.key for each in list_regions(db, node_id)}
    if (key := keys.get(region) if reading in READINGS["pictures"] else "") is None:
        raise SparsefieldError(f"this camera has no region named {region!r}")
    thresholds.set_threshold(db, node_id, Threshold(reading, side, value, key))


@router.delete("/nodes/{node}/thresholds/{threshold}", status_code=204)
def remove_threshold(node_id: NodeId, db: Store, threshold: Id) -> None:
    if not thresholds.remove_threshold(db, node_id, threshold):
        raise HTTPException(404, "that threshold has already been removed")
