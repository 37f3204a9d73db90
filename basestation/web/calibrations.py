"""The API for capacitance sensors' calibrations."""

import dataclasses
import functools
import time
from typing import Annotated, Literal

import anyio
from fastapi import APIRouter, Body, Request

from basestation.kinds.capacitance import KIND
from basestation.kinds.capacitance.calibrations import ListedCalibration
from basestation.web.dependencies import Id, Moment, NodeId, Settings, Store
from node.support.clock import SET_UNTIL

router = APIRouter(prefix="/api/nodes/{node}", tags=["capacitance"])

Time = Annotated[float | None, Body(ge=0, le=SET_UNTIL, description="Unix seconds")]


@dataclasses.dataclass(frozen=True)
class NextReading:
    now: float
    time: float | None


@router.get("/calibrations")
def calibrations(node: str, _: NodeId, db: Store, config: Settings) -> list[ListedCalibration]:
    from basestation.kinds.capacitance.revising import listing

    settings = config.settings_for(node, KIND)
    return listing(db, node, settings.load_sensor() if settings.sensor else None)


@router.post("/calibrations", status_code=204)
def calibrate(
    node: str,
    _: NodeId,
    db: Store,
    config: Settings,
    request: Request,
    state: Annotated[Literal["empty", "full"], Body()],
    seconds: Annotated[float, Body(ge=0, le=60)] = 5,
    wait: Annotated[float, Body(ge=0, le=900)] = 60,
    at: Time = None,
) -> None:
    """Take the `seconds` of readings from `at`, or else from now.

    From now, it may `wait` for a slower sensor's next one, as long as the request stays open.
    """
    from basestation.kinds.capacitance.recording import from_stream, record_live
    from basestation.kinds.capacitance.revising import put_in_force

    sensor = config.settings_for(node, KIND).load_sensor()
    if at is None:
        gone = functools.partial(anyio.from_thread.run, request.is_disconnected)
        stored = record_live(db, node, state, seconds, wait, gone)
    else:
        stored = from_stream(db, node, state, at, at + seconds)
    put_in_force(db, node, sensor, [stored], None)


@router.patch("/calibrations/{number}", status_code=204)
def revise_calibration(
    node: str,
    number: Id,
    _: NodeId,
    db: Store,
    config: Settings,
    withdrawn: Annotated[bool | None, Body()] = None,
    valid_from: Time = None,
) -> None:
    """Withdraw it, restore it or give it another date. The readings concerned are solved again."""
    from basestation.kinds.capacitance.revising import revise

    revise(db, node, config.settings_for(node, KIND).load_sensor(), number, withdrawn, valid_from)


@router.get("/misfit")
def misfit(node: str, _: NodeId, db: Store, config: Settings) -> str | None:
    """How the sensor's description differs from its newest calibrations. It may take seconds."""
    from basestation.kinds.capacitance.revising import newest_calibration

    settings = config.settings_for(node, KIND)
    newest = newest_calibration(db, node, settings.load_sensor()) if settings.sensor else None
    return newest.misfit if newest else None


@router.get("/next-reading")
def first_reading(node: str, _: NodeId, db: Store, since: Moment | None = None) -> NextReading:
    """The time of the first reading from `since` on, or from now, whether it is solved or not."""
    from basestation.kinds.capacitance.recording import next_reading

    now = time.time()
    return NextReading(now, next_reading(db, node, now if since is None else since))
