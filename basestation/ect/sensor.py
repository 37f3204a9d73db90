"""What a sensor is: its cross-section, its electrodes and the two materials it is calibrated on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from node.errors import SparsefieldError
from node.protocol.pairs import MAX_ELECTRODES, MIN_ELECTRODES

MAX_GRID = 128


@dataclass(frozen=True)
class Geometry:
    """All that shapes the field. Lengths are in units of the inner radius, or half the side.

    `angles` are the electrodes' centres and `widths` their extents, in degrees counter-clockwise
    from +x. On a square, a degree is 1/360 of the perimeter. With no `screen` the gaps between
    electrodes are earthed; otherwise an earthed screen stands that far outside them.
    """

    shape: str
    angles: tuple[float, ...]
    widths: tuple[float, ...]
    wall: float = 0.0
    wall_permittivity: float = 1.0
    screen: float = 0.0
    screen_permittivity: float = 1.0

    def __post_init__(self) -> None:
        if self.shape not in ("round", "square"):
            raise SparsefieldError(f'shape must be "round" or "square", not {self.shape!r}')
        if not MIN_ELECTRODES <= self.electrodes <= MAX_ELECTRODES:
            raise SparsefieldError(f"a sensor has {MIN_ELECTRODES} to {MAX_ELECTRODES} electrodes")
        if len(self.widths) != self.electrodes or not all(width > 0 for width in self.widths):
            raise SparsefieldError("each electrode needs a cover or a width above zero")
        if not (0 <= self.wall <= 1 and 0 <= self.screen <= 2):
            raise SparsefieldError("the wall must be 0 to half the size, the screen 0 to the size")
        if not (self.wall_permittivity >= 1 and self.screen_permittivity >= 1):
            raise SparsefieldError("a relative permittivity is at least 1")
        if not self.narrowest_gap > 0:
            i, j = self.pairs[self._gaps().argmin()] + 1
            raise SparsefieldError(f"electrodes {i} and {j} touch or overlap")

    @property
    def narrowest_gap(self) -> float:
        """Between two electrodes, in degrees."""
        return float(self._gaps().min())

    def _gaps(self) -> np.ndarray:
        angles, widths = (np.array(values)[self.pairs] for values in (self.angles, self.widths))
        return np.abs(turn(angles[:, 0] - angles[:, 1])) - widths.mean(axis=1)

    @property
    def electrodes(self) -> int:
        return len(self.angles)

    @cached_property
    def pairs(self) -> np.ndarray:
        """[pairs, 2] electrodes from 0, in the order (1,2), (1,3) … (N−1,N)."""
        return np.array(list(combinations(range(self.electrodes), 2)))


@dataclass(frozen=True)
class Sensor:
    """A sensor and its materials. `load_sensor` makes one from a preset or a file.

    `name` is for messages, and `geometry` shapes the field. `low` and `high` are the relative
    permittivities when empty and when full. A tomogram has `grid` pixels on a side.
    With `soil`, water is reported. `size_mm` is the inner diameter or side, and `length_mm` the
    length of the electrodes.
    `pair_order` lists the two electrodes (from 1) of each column, where that is not the usual.
    `sensitivity` is the user's own [pairs, pixels inside] matrix, in place of the forward model's.
    `water_curve` lists (permittivity, water content) points; empty means Topp's equation.
    """

    name: str
    geometry: Geometry
    low: float = 1.0
    high: float = 3.0
    grid: int = 32
    pair_order: tuple[tuple[int, int], ...] = ()
    sensitivity: np.ndarray | None = field(default=None, compare=False, repr=False)
    soil: bool = False
    water_curve: tuple[tuple[float, float], ...] = ()
    size_mm: float = 100.0
    length_mm: float = 100.0

    def __post_init__(self) -> None:
        if not 1 <= self.low < self.high <= 1000:
            raise SparsefieldError(
                f"low ({self.low:g}) and high ({self.high:g}) are relative permittivities: "
                "low must be at least 1, and high above it, up to 1000"
            )
        if not 8 <= self.grid <= MAX_GRID:
            raise SparsefieldError(f"grid must be 8 to {MAX_GRID} pixels, not {self.grid}")

    def between(self, low: float | None, high: float | None) -> "Sensor":
        """This sensor with other materials. None keeps the present one."""
        return replace(
            self, low=self.low if low is None else low, high=self.high if high is None else high
        )

    @cached_property
    def inside(self) -> np.ndarray:
        return inside_mask(self.geometry.shape, self.grid)

    def to_pictures(self, fill: np.ndarray) -> np.ndarray:
        """[frames, pixels inside] from 0 (low) to 1 (high) → [frames, grid, grid] permittivity."""
        values = self.low + (self.high - self.low) * fill.astype(np.float32, copy=False)
        if self.geometry.shape == "square":
            return values.reshape(-1, self.grid, self.grid)
        pictures = np.full((len(fill), self.grid, self.grid), np.nan, np.float32)
        pictures[:, self.inside] = values
        return pictures


def turn(degrees: float | np.ndarray) -> np.ndarray:
    """The same direction, from −180 to 180."""
    return (np.asarray(degrees) + 180) % 360 - 180


def pixel_centres(grid: int) -> tuple[np.ndarray, np.ndarray]:
    """x [1, grid] and y [grid, 1], from −1 to 1, with row 0 at the top."""
    steps = ((np.arange(grid) + 0.5) * 2 / grid - 1).astype(np.float32)
    return steps[None, :], -steps[:, None]


def inside_mask(shape: str, grid: int) -> np.ndarray:
    x, y = pixel_centres(grid)
    return (x**2 + y**2 < 1) | (shape == "square")


def even_geometry(
    shape: str, electrodes: int, first: float = 0.0, cover: float = 0.8, **layers: float
) -> Geometry:
    slot = 360 / electrodes
    angles = tuple((first + slot * k) % 360 for k in range(electrodes))
    return Geometry(shape, angles, (cover * slot,) * electrodes, **layers)


PRESETS = {
    sensor.name: sensor
    for sensor in (
        Sensor("square12", even_geometry("square", 12, first=240), high=2.6, size_mm=80),
        Sensor("circle8", even_geometry("round", 8)),
        Sensor("circle12", even_geometry("round", 12)),
        Sensor("circle16", even_geometry("round", 16)),
        Sensor(
            "soil12",
            even_geometry("round", 12, wall=0.04, wall_permittivity=3.0),
            low=3.0,
            high=25.0,
            soil=True,
        ),
    )
}
