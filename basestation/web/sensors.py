"""The API for capacitance sensors' results."""

import dataclasses
import io
import itertools
import math
from typing import Annotated

import numpy as np
from fastapi import APIRouter, HTTPException, Query, Response

from basestation.kinds.capacitance import KIND
from basestation.kinds.capacitance.curves import State, read_curve, state_at
from basestation.web.dependencies import (
    AnySpan,
    Count,
    Moment,
    NodeId,
    Nodes,
    Settings,
    Span,
    Store,
)
from basestation.web.downloads import Tables, download

router = APIRouter(prefix="/api", tags=["capacitance"])

Picture = list[list[float | None]]


@dataclasses.dataclass(frozen=True)
class Tomogram:
    time: float
    low: float
    high: float
    electrodes: int | None
    permittivity: Picture
    state: State
    shape: str | None = None
    angles: tuple[float, ...] = ()
    """Of the electrodes, in degrees counter-clockwise from the right."""
    water: Picture | None = None
    """In m³/m³, if the sensor holds soil."""
    water_range: list[float] | None = None


@dataclasses.dataclass(frozen=True)
class SensorCurve:
    time: list[float]
    fraction: list[float | None]
    water: list[float | None]


@router.get("/nodes/{node}/tomogram")
def tomogram(
    node: str, node_id: NodeId, db: Store, config: Settings, at: Moment | None = None
) -> Tomogram:
    """The newest, or the last up to the second `at`. Row 0 is at the top, and null is outside."""
    from basestation.ect.water import water_content
    from basestation.kinds.capacitance.tomograms import latest, permittivity_of

    row = latest(db, node_id, at)
    if row is None or (state := state_at(db, node_id, row["second"])) is None:
        raise HTTPException(404, "this node has no tomogram yet")
    picture, ends = permittivity_of(row), (row["low"], row["high"])
    found = Tomogram(row["time"], *ends, None, _listed(picture), state)
    if (settings := config.settings_for(node, KIND)).sensor:
        sensor = settings.load_sensor()
        shape, angles = sensor.geometry.shape, sensor.geometry.angles
        found = dataclasses.replace(found, electrodes=len(angles), shape=shape, angles=angles)
        if sensor.soil:
            water, span = (water_content(sensor, np.array(each)) for each in (picture, ends))
            found = dataclasses.replace(found, water=_listed(water), water_range=span.tolist())
    return found


@router.get("/nodes/{node}/sensor-curve")
def sensor_curve(node_id: NodeId, db: Store, span: Span, count: Count = 600) -> SensorCurve:
    """Samples of the phase fraction, and of water content in m³/m³ if the sensor holds soil."""
    points = read_curve(db, node_id, span.since, span.until, count)
    return SensorCurve([p[0] for p in points], [p[1] for p in points], [p[2] for p in points])


@router.get("/sensors.csv", response_class=Response)
def every_reading(
    db: Store, config: Settings, node: Nodes, span: AnySpan, send: Tables
) -> Response:
    """A row for each sensor and reading."""
    from basestation.kinds.capacitance.tables import sensors_csv

    return send("sensors", sensors_csv(db, config.site, node, span), node)


@router.get("/sensors-daily.csv", response_class=Response)
def every_sensor_day(
    db: Store, config: Settings, node: Nodes, span: AnySpan, send: Tables
) -> Response:
    """A row for each sensor and local day."""
    from basestation.kinds.capacitance.tables import daily_csv

    return send("sensors-daily", daily_csv(db, config.site, node, span), node)


@router.get("/nodes/{node}/readings.csv", response_class=Response)
def raw_readings(node: str, node_id: NodeId, db: Store, span: AnySpan, send: Tables) -> Response:
    """As the instrument gave them. The header comes again if the columns change."""
    from basestation.kinds.capacitance.tables import readings_by_form

    lines = itertools.chain.from_iterable(readings_by_form(db, node_id, span))
    return send("readings", lines, [node])


@router.get("/nodes/{node}/tomograms.csv", response_class=Response)
def stored_tomograms(
    node: str, node_id: NodeId, db: Store, config: Settings, span: AnySpan, send: Tables
) -> Response:
    """A row for each: its times, and each pixel's relative permittivity."""
    from basestation.kinds.capacitance.tables import tomograms_csv

    lines = tomograms_csv(db, node_id, span, config.site.zone)
    return send("tomograms", lines, [node])


@router.get("/nodes/{node}/tomograms.gif", response_class=Response)
def animation(
    node: str,
    node_id: NodeId,
    db: Store,
    config: Settings,
    span: Span,
    count: Annotated[int, Query(ge=1, le=600)] = 300,
) -> Response:
    from basestation.ect import outputs, writers
    from basestation.kinds.capacitance.tomograms import latest, permittivity_of

    times = [point[0] for point in read_curve(db, node_id, span.since, span.until, count)]
    if not (rows := [row for time in times if (row := latest(db, node_id, time))]):
        raise HTTPException(404, "this node has no tomogram in that time")
    sensor, file = config.settings_for(node, KIND).load_sensor(), io.BytesIO()
    convert, scale = outputs.conversion(sensor, "water" if sensor.soil else "permittivity")
    writer = writers.Animation(
        file, writers.Series(len(rows), sensor.grid, scale, config.site.zone)
    )
    for index, row in enumerate(rows):
        writer.add(index, np.array([row["time"]]), convert(permittivity_of(row))[None])
    return download(f"{node}-tomograms.gif", "image/gif", [file.getvalue()])


def _listed(picture: np.ndarray) -> Picture:
    lines = picture.tolist()
    return [[round(cell, 3) if math.isfinite(cell) else None for cell in line] for line in lines]
