"""Adding, withdrawing and backdating calibrations. The readings concerned are solved again."""

import contextlib
import dataclasses
from collections.abc import Iterator
from sqlite3 import Connection

from basestation.ect.calibration import Calibration, arrange
from basestation.ect.sensor import Sensor
from basestation.kinds.capacitance import periods
from basestation.kinds.capacitance.calibrations import (
    ListedCalibration,
    Stored,
    add_calibration,
    list_calibrations,
    update_calibration,
)
from basestation.kinds.capacitance.results import forget_results
from basestation.store.database import transaction
from basestation.store.nodes import find_node
from basestation.store.queue import requeue
from node.errors import SparsefieldError
from node.protocol.envelope import CAPACITANCE


def put_in_force(
    db: Connection, node: str, sensor: Sensor, new: list[Stored], valid_from: float | None
) -> None:
    """Refuses what does not fit the other state."""
    if valid_from is not None:
        new = [dataclasses.replace(stored, valid_from=valid_from) for stored in new]
    with _revising(db, node, sensor):
        for stored in new:
            arrange(sensor, stored.values, stored.named)
        added = [add_calibration(db, node, stored) for stored in new]
        _check(db, node, sensor, added, max(stored.valid_from for stored in new))


def revise(
    db: Connection,
    node: str,
    sensor: Sensor,
    number: int,
    withdrawn: bool | None = None,
    valid_from: float | None = None,
) -> None:
    with _revising(db, node, sensor):
        if not any(stored.id == number for stored in list_calibrations(db, node)):
            raise SparsefieldError(f"there is no calibration {number}")
        update_calibration(db, number, withdrawn, valid_from)
        if valid_from is not None:
            _check(db, node, sensor, [number], valid_from)


def listing(db: Connection, node: str, sensor: Sensor | None) -> list[ListedCalibration]:
    doubts: dict[Stored | None, list[str]] = {}
    used: set[Stored | None] = set()
    if sensor:
        known = tuple(periods.calibrations_for(db, node, sensor))
        for _, pair in periods.periods_of(sensor, known):
            # A pair's doubts are listed with the one that made the pair.
            newer = max(filter(None, pair), key=known.index)
            doubts.setdefault(newer, periods.calibration_of(sensor, pair).gaps)
            used.update(pair)
        for stored in known:
            pair = periods.pair_at(known, stored.valid_from)
            if stored not in used and stored in pair and (fault := periods.fault_of(sensor, pair)):
                doubts[stored] = [fault]
    return [
        ListedCalibration(
            *(each.id, each.state, each.valid_from, each.source, each.frames, each.recorded),
            *(bool(each.withdrawn), each in used, doubts.get(each, [])),
        )
        for each in list_calibrations(db, node)
    ]


def newest_calibration(db: Connection, node: str, sensor: Sensor) -> Calibration | None:
    found = periods.periods_of(sensor, tuple(periods.calibrations_for(db, node, sensor)))
    return periods.calibration_of(sensor, found[-1].pair) if found else None


@contextlib.contextmanager
def _revising(db: Connection, node: str, sensor: Sensor) -> Iterator[None]:
    def current() -> list[periods.Period]:
        return periods.periods_of(sensor, tuple(periods.calibrations_for(db, node, sensor)))

    with transaction(db):
        before = current()
        yield
        after, heard = current(), find_node(db, node)
        if heard is not None and (since := periods.first_change(before, after)) is not None:
            requeue(db, heard, CAPACITANCE, since - 1)
            if not after:
                forget_results(db, heard)


def _check(db: Connection, node: str, sensor: Sensor, changed: list[int], when: float) -> None:
    pair = periods.pair_at(periods.calibrations_for(db, node, sensor), when)
    if all(pair) and (fault := periods.fault_of(sensor, pair)):
        for other in filter(None, pair):
            if other.id not in changed:
                fault += f". If {other.state} calibration {other.id} is the wrong one, withdraw it"
        raise SparsefieldError(fault)
