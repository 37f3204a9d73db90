"""A sensor by a preset's name, or from its description in TOML."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from basestation.ect.calibration import arrange
from basestation.ect.sensor import PRESETS, Geometry, Sensor, turn
from basestation.ect.tables import read_pictures
from node.errors import SparsefieldError
from node.protocol.pairs import MAX_ELECTRODES, MIN_ELECTRODES, cyclic_order, upper_order
from node.support.toml_settings import build, check_range, read_toml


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
    same = ("low", "high", "grid", "pair_order", "water_curve", "size_mm", "length_mm")
    soil = given.soil or bool(given.water_curve)
    sensor = Sensor(name, given.geometry(), soil=soil, **{key: getattr(given, key) for key in same})
    if given.sensitivity is None:
        return sensor
    rows = read_pictures(given.sensitivity, sensor)
    try:
        matrix = arrange(sensor, rows.T).T
    except SparsefieldError:
        raise SparsefieldError(
            f"{given.sensitivity}: it has {len(rows)} maps, not one for each column of readings"
        ) from None
    if not (np.abs(matrix.sum(axis=1)) > 1e-6 * np.abs(matrix).sum(axis=1)).all():
        raise SparsefieldError(f"{given.sensitivity}: a pair's sensitivities sum to zero")
    return replace(sensor, sensitivity=matrix)
