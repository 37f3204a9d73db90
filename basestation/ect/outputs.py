"""Writing tomograms, readings and summaries as files."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from basestation.ect import figures
from basestation.ect.flags import Flag
from basestation.ect.health import Health
from basestation.ect.sensor import Sensor
from basestation.ect.solver import Tomograms
from basestation.ect.water import mean_water, volume_ml, water_content
from basestation.support.times import utc
from node.capacitance.batching import own_clock
from node.errors import SparsefieldError
from node.protocol.pairs import Pair

SUFFIXES = (".npy", ".csv", ".png", ".gif")
SUMMARY_COLUMNS = ("fraction", "water_content", "water_ml", "dead", "stuck", "flags")


def check_outputs(paths: Iterable[Path], inputs: Iterable[Path | None] = ()) -> None:
    given = {path.resolve() for path in inputs if path}
    for path in paths:
        if path.suffix.lower() not in SUFFIXES:
            raise SparsefieldError(f"{path}: the name must end in {', '.join(SUFFIXES)}")
        if path.resolve() in given:
            raise SparsefieldError(f"{path}: that would overwrite an input")
        path.parent.mkdir(parents=True, exist_ok=True)


def convert(
    sensor: Sensor, permittivity: np.ndarray, quantity: str, baseline: int | None = None
) -> tuple[np.ndarray, figures.Scale]:
    """Tomograms as "permittivity", "fraction" or "water", less the frame `baseline` if given."""
    values, scale = permittivity, figures.permittivity_scale(sensor.low, sensor.high)
    if quantity == "fraction":
        values = (permittivity - sensor.low) / (sensor.high - sensor.low)
        scale = figures.Scale("phase fraction", 0, 1)
    elif quantity == "water":
        values = water_content(sensor, permittivity)
        dry, wet = water_content(sensor, np.array([sensor.low, sensor.high]))
        scale = figures.Scale("water content, m3/m3", dry, max(wet, dry + 0.01), "YlGnBu")
    if baseline is None:
        return values, scale
    if not 0 <= baseline < len(values):
        raise SparsefieldError(f"the baseline must be a frame from 0 to {len(values) - 1}")
    reach = scale.highest - scale.lowest
    return values - values[baseline], figures.Scale(
        f"change in {scale.label}", -reach, reach, "RdBu"
    )


def write_all(
    paths: Iterable[Path],
    sensor: Sensor,
    permittivity: np.ndarray,
    quantity: str = "permittivity",
    baseline: int | None = None,
) -> None:
    frames, scale = convert(sensor, permittivity, quantity, baseline)
    for path in paths:
        write_frames(path, frames, scale)


def write_frames(path: Path, frames: np.ndarray, scale: figures.Scale) -> None:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        with path.open("wb") as file:
            np.save(file, frames)
    elif suffix == ".csv":
        names = [f"r{row}c{column}" for row, column in np.ndindex(frames.shape[1:])]
        table = frames.reshape(len(frames), -1)
        np.savetxt(path, table, "%.5g", ",", header=",".join(names), comments="")
    elif suffix == ".png":
        figures.write_sheet(path, frames, scale)
    else:
        figures.write_animation(path, frames, scale)


def pair_names(order: Iterable[Pair]) -> list[str]:
    return [f"c{first}_{second}" for first, second in order]


def write_readings(
    path: Path, sensor: Sensor, readings: np.ndarray, times: np.ndarray | None = None
) -> None:
    names = pair_names(sensor.geometry.pairs + 1)
    formats = ["%.8g"] * len(names)
    if times is not None:
        names, formats = ["t", *names], ["%.14g", *formats]
        readings = np.column_stack([times, readings])
    np.savetxt(path, np.atleast_2d(readings), formats, ",", header=",".join(names), comments="")


def summary_rows(
    fraction: np.ndarray, water: np.ndarray, volume: float, health: np.ndarray, flags: np.ndarray
) -> Iterator[list[str]]:
    """The `SUMMARY_COLUMNS` of each frame."""
    for share, content, states, flag in zip(fraction, water, health, flags, strict=True):
        yield [
            *(number(value) for value in (share, content, content * volume)),
            *(electrodes_in(states, state) for state in (Health.DEAD, Health.STUCK)),
            " ".join(Flag(int(flag)).names),
        ]


def electrodes_in(health: np.ndarray, state: Health) -> str:
    return " ".join(str(index + 1) for index in np.flatnonzero(health == state.value))


def number(value: float, digits: int = 5) -> str:
    return f"{value:.{digits}g}" if value == value else ""


def _when(stamp: float) -> str:
    return utc(stamp) if own_clock(stamp) else number(stamp, 14)


def write_summary(path: Path, sensor: Sensor, stamps: np.ndarray, tomograms: Tomograms) -> None:
    water = mean_water(sensor, tomograms.permittivity)
    rows = summary_rows(
        tomograms.fraction, water, volume_ml(sensor), tomograms.health, tomograms.flags
    )
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["frame", "t", *SUMMARY_COLUMNS])
        table.writerows([k, _when(stamps[k]), *row] for k, row in enumerate(rows))
