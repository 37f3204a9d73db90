"""Which pair of calibrations each reading is solved with."""

import functools
import itertools
import math
from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

from basestation.ect.calibration import Calibration, arrange
from basestation.ect.choices import STATES
from basestation.ect.sensor import Sensor
from basestation.kinds.capacitance.calibrations import Stored, in_force, list_calibrations
from node.errors import SparsefieldError
from node.protocol.pairs import usual_counts


class Pair(NamedTuple):
    empty: Stored | None
    full: Stored | None


class Period(NamedTuple):
    since: float
    pair: Pair


def calibrations_for(db: Connection, node: str, sensor: Sensor) -> list[Stored]:
    """Without those from a time when the node had a sensor of another electrode count."""
    counts = usual_counts([sensor.geometry.electrodes])
    return [stored for stored in list_calibrations(db, node) if len(stored.values) in counts]


def pair_at(calibrations: Sequence[Stored], when: float) -> Pair:
    return Pair(*(in_force(calibrations, state, when) for state in STATES))


@functools.lru_cache(maxsize=256)
def calibration_of(sensor: Sensor, pair: Pair) -> Calibration:
    return Calibration(sensor, *(arrange(sensor, c.values, c.named) if c else None for c in pair))


def fault_of(sensor: Sensor, pair: Pair) -> str | None:
    try:
        calibration_of(sensor, pair)
    except SparsefieldError as error:
        return str(error)
    return None


@functools.lru_cache(maxsize=2048)
def periods_of(sensor: Sensor, calibrations: tuple[Stored, ...]) -> list[Period]:
    """They cover all time, or there are none.

    Readings whose own pair cannot be right take the next that can, or else the last.
    """
    periods: list[Period] = []
    waiting = -math.inf
    for start in sorted({each.valid_from for each in calibrations if not each.withdrawn}):
        pair, since = pair_at(calibrations, start), min(waiting, start)
        waiting = since if fault_of(sensor, pair) else math.inf
        if waiting == math.inf and not (periods and periods[-1].pair == pair):
            periods.append(Period(since, pair))
    return periods


def first_change(before: list[Period], after: list[Period]) -> float | None:
    """From when readings would be solved otherwise."""
    for old, new in itertools.zip_longest(before, after):
        if not (old and new and old.since == new.since and _ids(old.pair) == _ids(new.pair)):
            return min(period.since for period in (old, new) if period)
    return None


def _ids(pair: Pair) -> list[int | None]:
    return [stored.id if stored else None for stored in pair]
