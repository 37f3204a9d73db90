"""A sensor by a preset's name, or from its description in TOML."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from basestation.ect.calibration import Calibration
from basestation.ect.description import WORST_FIT, cover_of, fit_description, in_words
from basestation.ect.own_matrix import read_sensitivity
from basestation.ect.sensor import PRESETS, Geometry, Sensor, turn
from node.errors import SparsefieldError
from node.protocol.pairs import MAX_ELECTRODES, MIN_ELECTRODES, cyclic_order, upper_order
from node.support.toml_settings import build, check_range, read_toml

_SHARED_KEYS = ("size_mm", "length_mm", "low", "high", "grid", "pair_order", "water_curve")


@dataclass(frozen=True)
class Layer:
    thickness_mm: float = 0.0
    permittivity: float = 1.0


@dataclass(frozen=True)
class Description:
    """The keys of a sensor file. docs/ect.md explains them."""

    shape: Literal["round", "square"]
    electrodes: int
    size_mm: float = 100.0
    length_mm: float = 100.0
    first_angle: float | None = None
    clockwise: bool = False
    angles: tuple[float, ...] = ()
    cover: float = 0.8
    widths: tuple[float, ...] = ()
    wall: Layer = Layer()
    screen: Layer = Layer()
    low: float = 1.0
    high: float = 3.0
    grid: int = 32
    pair_order: tuple[tuple[int, int], ...] = ()
    sensitivity: Path | None = None
    centres: Path | None = None
    soil: bool = False
    water_curve: tuple[tuple[float, float], ...] = ()

    def __post_init__(self) -> None:
        check_range("electrodes", self.electrodes, MIN_ELECTRODES, MAX_ELECTRODES)
        check_range("size_mm", self.size_mm, 0.01)
        check_range("length_mm", self.length_mm, 0.01)
        check_range("cover", self.cover, 0.05, 0.98)
        for name in ("angles", "widths"):
            if len(getattr(self, name)) not in (0, self.electrodes):
                raise SparsefieldError(f"{name} must list {self.electrodes} values")
        if self.angles and (self.clockwise or self.first_angle is not None):
            raise SparsefieldError("give angles, or first_angle and clockwise, but not both")
        if self.centres and not self.sensitivity:
            raise SparsefieldError("centres are those of a sensitivity matrix, and there is none")
        once = sorted(tuple(sorted(pair)) for pair in self.pair_order)
        both_ways = sorted(self.pair_order) == sorted(cyclic_order(self.electrodes))
        if self.pair_order and once != upper_order(self.electrodes) and not both_ways:
            raise SparsefieldError(
                f"pair_order must list each pair of electrodes 1 to {self.electrodes} once, "
                "or once in each direction"
            )
        steps = np.diff([permittivity for permittivity, _ in self.water_curve])
        if self.water_curve and not (len(steps) and (steps > 0).all()):
            raise SparsefieldError("water_curve needs two or more points of rising permittivity")

    def geometry(self) -> Geometry:
        slot = 360 / self.electrodes * (-1 if self.clockwise else 1)
        corner = 225 + slot / 2 if self.shape == "square" else 0
        first = corner if self.first_angle is None else self.first_angle
        angles = np.array(self.angles or first + slot * np.arange(self.electrodes)) % 360
        apart = np.abs(turn(angles[:, None] - angles)) + 360 * np.eye(self.electrodes)
        return Geometry(
            self.shape,
            tuple(angles.tolist()),
            self.widths or (float(self.cover * apart.min()),) * self.electrodes,
            wall=2 * self.wall.thickness_mm / self.size_mm,
            wall_permittivity=self.wall.permittivity,
            screen=2 * self.screen.thickness_mm / self.size_mm,
            screen_permittivity=self.screen.permittivity,
        )


def load_sensor(name: str | Path, low: float | None = None, high: float | None = None) -> Sensor:
    """`name` is a preset's or a file's. `low` and `high` replace the sensor's permittivities."""
    if preset := PRESETS.get(str(name).lower()):
        return preset.between(low, high)
    path = Path(name)
    if not path.is_file():
        raise SparsefieldError(f"sensor {name}: no such file, nor one of {', '.join(PRESETS)}")
    table = read_toml(path)
    try:
        return _sensor(build(Description, table, path.parent), path.stem).between(low, high)
    except SparsefieldError as error:
        raise SparsefieldError(f"{path}: {error}") from None


def _sensor(given: Description, name: str) -> Sensor:
    soil = given.soil or bool(given.water_curve)
    sensor = Sensor(
        name, given.geometry(), soil=soil, **{key: getattr(given, key) for key in _SHARED_KEYS}
    )
    if given.sensitivity is None:
        return sensor
    return replace(sensor, sensitivity=read_sensitivity(given.sensitivity, given.centres, sensor))


def write_fitted(calibration: Calibration, path: Path) -> str:
    """Write the sensor with the wall and cover that explain a calibration. Returns a report."""
    sensor = calibration.sensor
    if path.exists():
        raise SparsefieldError(f"{path}: it exists already; choose another name")
    if calibration.estimated or sensor.sensitivity is not None:
        raise SparsefieldError("a fit needs both calibrations, and no sensitivity matrix")
    fit = fit_description(sensor, *calibration.sound_states())
    if not fit.after < WORST_FIT:
        raise SparsefieldError(
            "no wall or cover explains these calibrations. Check low and high; "
            "the fit also needs one gain and one offset for all channels"
        )
    path.write_text(as_toml(fit.sensor), encoding="utf-8")
    return (
        f"{path} has {in_words(fit.sensor)}.\n"
        f"It misses the calibrations by {fit.after:.1%}, and {sensor.name} by {fit.before:.1%}."
    )


def as_toml(sensor: Sensor) -> str:
    """A file that `load_sensor` reads as this sensor, to four or more digits."""
    geometry = sensor.geometry
    keys = {"shape": geometry.shape, "electrodes": geometry.electrodes}
    keys |= {key: getattr(sensor, key) for key in (*_SHARED_KEYS, "soil") if getattr(sensor, key)}
    keys["angles"] = [round(angle, 6) for angle in geometry.angles]
    if len(set(geometry.widths)) == 1:
        keys["cover"] = round(cover_of(geometry), 4)
    else:
        keys["widths"] = [round(width, 4) for width in geometry.widths]
    lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
    for layer in ("wall", "screen"):
        if thickness := getattr(geometry, layer) * sensor.size_mm / 2:
            permittivity = getattr(geometry, f"{layer}_permittivity")
            lines += [f"\n[{layer}]", f"thickness_mm = {thickness:.4g}", f"{permittivity = :.4g}"]
    return "\n".join(lines) + "\n"
