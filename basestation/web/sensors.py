"""The API for capacitance sensors."""

import dataclasses
import math
from typing import Annotated, Literal

from fastapi import APIRouter, Body, HTTPException

from basestation.kinds.capacitance import KIND
from basestation.kinds.capacitance.calibrations import list_calibrations
from basestation.kinds.capacitance.curves import read_curve
from basestation.web.dependencies import Count, NodeId, Settings, Span, Store

router = APIRouter(prefix="/api/nodes/{node}", tags=["capacitance"])


@dataclasses.dataclass(frozen=True)
class Tomogram:
    time: float
    low: float
    high: float
    electrodes: int | None
    permittivity: list[list[float | None]]


@dataclasses.dataclass(frozen=True)
class SensorCurve:
    time: list[float]
    fraction: list[float | None]
    water: list[float | None]


@dataclasses.dataclass(frozen=True)
class ListedCalibration:
    state: str
    valid_from: float
    source: str
    frames: int


@router.get("/tomogram")
def tomogram(node: str, node_id: NodeId, db: Store, config: Settings) -> Tomogram:
    """The newest: relative permittivity, row 0 at the top, null outside the sensor."""
    from basestation.kinds.capacitance.tomograms import latest, permittivity_of

    if (row := latest(db, node_id)) is None:
        raise HTTPException(404, "this node has no tomogram yet")
    settings = config.settings_for(node, KIND)
    electrodes = settings.sensor and settings.load_sensor().geometry.electrodes
    grid = permittivity_of(row).tolist()
    values = [[round(cell, 3) if math.isfinite(cell) else None for cell in line] for line in grid]
    return Tomogram(row["time"], row["low"], row["high"], electrodes, values)


@router.get("/sensor-curve")
def sensor_curve(node_id: NodeId, db: Store, span: Span, count: Count = 600) -> SensorCurve:
    """Samples of the phase fraction, and of water content in m³/m³ if the sensor holds soil."""
    points = read_curve(db, node_id, span.since, span.until, count)
    return SensorCurve([p[0] for p in points], [p[1] for p in points], [p[2] for p in points])


@router.get("/calibrations")
def calibrations(node: str, _: NodeId, db: Store) -> list[ListedCalibration]:
    stored = list_calibrations(db, node)
    return [
        ListedCalibration(each.state, each.valid_from, each.source, each.frames) for each in stored
    ]


@router.post("/calibrations", status_code=204)
def calibrate(
    node: str,
    _: NodeId,
    db: Store,
    config: Settings,
    state: Annotated[Literal["empty", "full"], Body()],
    seconds: Annotated[float, Body(ge=0, le=60)] = 5,
    wait: Annotated[float, Body(ge=0, le=900)] = 60,
) -> None:
    """Record the next `seconds` of readings, or `wait` for a slower sensor's next one."""
    from basestation.kinds.capacitance.recording import put_in_force, record_live

    sensor = config.settings_for(node, KIND).load_sensor()
    put_in_force(db, node, sensor, [record_live(db, node, state, seconds, wait)], None)
