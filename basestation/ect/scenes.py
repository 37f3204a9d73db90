"""Families of random, moving scenes. A scene is a picture of fill: 0 is `low` and 1 is `high`."""

import math
import random
from collections.abc import Callable

import numpy as np

from basestation.ect.sensor import pixel_centres

TAU = 2 * math.pi


class Canvas:
    """Draws the scene of one seed at one time. Each moving thing crosses its range in about 1."""

    def __init__(self, shape: str, size: int, seed: int, time: float = 0.0) -> None:
        self.round = shape == "round"
        self.x, self.y = pixel_centres(size)
        self.dice = random.Random(seed)
        self.between = self.dice.uniform
        self.time = time

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def moving(self, least: float, most: float) -> float:
        """A value that bounces between two bounds, and is uniform between them at any time."""
        phase = self.between(0, 2) + self.between(-1, 1) * self.time
        return least + (most - least) * abs(phase % 2 - 1)

    def place(self, radius: float) -> tuple[float, float]:
        """A centre at which a disc of this radius stays inside."""
        u, v = self.moving(-1, 1), self.moving(-1, 1)
        if self.round:
            u, v = u * math.sqrt(1 - v * v / 2), v * math.sqrt(1 - u * u / 2)
        return u * (1 - radius), v * (1 - radius)

    def axes(self, angle: float, at: tuple[float, float] = (0, 0)) -> tuple[np.ndarray, np.ndarray]:
        x, y, cos, sin = self.x - at[0], self.y - at[1], math.cos(angle), math.sin(angle)
        return x * cos + y * sin, y * cos - x * sin

    def disc(self, radius: float) -> np.ndarray:
        x, y = self.place(radius)
        return (self.x - x) ** 2 < radius**2 - (self.y - y) ** 2

    def ellipse(self, radius: float, stretch: float) -> np.ndarray:
        u, v = self.axes(self.moving(0, math.pi), self.place(radius))
        return u * u / stretch + v * v * stretch < radius**2

    def polygon(self, radius: float) -> np.ndarray:
        u, v = self.axes(self.moving(0, TAU), self.place(radius))
        if self.chance(0.3):
            return (v > -radius / 2) & (np.abs(u) * self.between(1, 2.5) + v < radius * 1.2)
        stretch = self.between(1, 1.5) ** self.dice.choice((1, 3))
        return (np.abs(u) < radius * stretch * 0.85) & (np.abs(v) < radius / stretch * 0.85)

    def field(self, roughness: float) -> np.ndarray:
        """A smooth random field of variance about 1."""
        waves = [
            (self.dice.gauss(0, roughness), self.dice.gauss(0, roughness), self.moving(0, TAU))
            for _ in range(8)
        ]
        across, up, phase = np.array(waves, np.float32).T
        left, right = self.y * up + phase, across[:, None] * self.x
        return (np.cos(left) @ np.cos(right) - np.sin(left) @ np.sin(right)) / 2

    def depth(self, angle: float, reach: float) -> np.ndarray:
        """The distance below a wavy surface."""
        u, v = self.axes(angle)
        height = self.between(0, 0.2) * self.between(0, 1)
        waves = height * np.sin(u * self.between(1, 6) + self.moving(0, TAU))
        return self.moving(-reach, reach) + waves - v


def rods(c: Canvas) -> np.ndarray:
    count = c.dice.choice((1, 1, 2, 2, 2, 3, 3, 3, 4))
    largest = (0.6, 0.4, 0.33, 0.28)[count - 1]
    return np.logical_or.reduce([c.disc(c.between(0.1, largest)) for _ in range(count)])


def bubbles(c: Canvas) -> np.ndarray:
    count = c.dice.choice((1, 2, 2, 3, 3, 4))
    largest = (0.6, 0.45, 0.36, 0.3)[count - 1]
    holes = [c.ellipse(c.between(0.12, largest), c.between(1, 1.4)) for _ in range(count)]
    return ~np.logical_or.reduce(holes)


def stratified(c: Canvas) -> np.ndarray:
    return c.depth(c.moving(-0.35, 0.35) if c.chance(0.7) else c.between(0, TAU), 0.85) > 0


def annular(c: Canvas) -> np.ndarray:
    radius = c.moving(0.35, 0.92)
    shift = min(0.15, 1 - radius) * c.between(0, 1)
    u, v = c.axes(0, (c.moving(-shift, shift), c.moving(-shift, shift)))
    power = 2 if c.round or c.chance(0.3) else c.between(2, 10)
    edge = radius + c.between(0, 0.06) * c.between(0, 1) * c.field(3)
    return np.abs(u) ** power + np.abs(v) ** power > edge**power


def objects(c: Canvas) -> np.ndarray:
    """Ellipses, bars and triangles of any permittivity, a little past `high` too."""
    picture = np.full((c.x.size,) * 2, c.dice.choice((0, 0, 0, 1, c.between(0, 1))), np.float32)
    contrast = 1 - round(picture[0, 0]) if c.chance(0.4) else None
    for _ in range(c.dice.randint(1, 4)):
        radius = c.between(0.12, 0.5)
        shape = c.ellipse(radius, c.between(1, 3)) if c.chance(0.5) else c.polygon(radius)
        picture[shape] = c.between(0, 1.4) if contrast is None else contrast
    return picture


def blobs(c: Canvas) -> np.ndarray:
    return c.field(c.between(1.5, 4)) > c.between(-1, 1.2)


def tangled(c: Canvas) -> np.ndarray:
    """More detail than any sensor resolves, from which a network learns to show its doubt."""
    field = c.field(c.between(2, 7))
    picture = field > c.between(-0.6, 1.4) if c.chance(0.7) else np.abs(field) < c.between(0.2, 0.6)
    return picture & c.disc(c.between(0.5, 0.95)) if c.chance(0.6) else picture


def smooth(c: Canvas) -> np.ndarray:
    if c.chance(0.6):
        return np.clip(c.moving(0, 1) + c.between(0, 0.4) * c.field(c.between(0.5, 3)), 0, 1)
    u, v = c.axes(0, c.place(0.2))
    plume = np.exp(-(u * u + v * v) / c.between(0.2, 0.7) ** 2)
    around = c.dice.choice((0, c.between(0, 1)))
    return around + (c.between(0.2, 1) - around) * plume


def uniform(c: Canvas) -> np.ndarray:
    return np.full((c.x.size,) * 2, min(max(c.moving(-0.1, 1.1), 0), 1), np.float32)


def front(c: Canvas) -> np.ndarray:
    """Water that advances from one side or spreads from a dripper, with a soft edge."""
    if c.chance(0.65):
        depth = c.depth(c.between(0, TAU), 0.9)
    else:
        depth = c.moving(0.15, 0.9) - np.hypot(*c.axes(0, c.place(0)))
    dry = c.dice.choice((0, c.between(0, 0.4)))
    wet = c.dice.choice((1, c.between(0.5, 1)))
    return dry + (wet - dry) * (1 + np.tanh(depth / c.between(0.1, 0.55) ** 2)) / 2


def mixed(c: Canvas) -> np.ndarray:
    """One of the plain flows, with other permittivities, a hole or something in it."""
    picture = c.dice.choice((rods, rods, stratified, annular, bubbles))(c)
    if c.chance(0.5):
        return picture ^ c.disc(c.between(0.15, 0.5))
    if c.chance(0.3):
        picture = ~picture
    return np.where(picture, c.between(0.25, 1.4), c.dice.choice((0, 0, c.between(0, 0.4))))


Family = Callable[[Canvas], np.ndarray]

FAMILIES: dict[str, Family] = {
    family.__name__: family
    for family in (
        rods,
        bubbles,
        stratified,
        annular,
        objects,
        blobs,
        smooth,
        uniform,
        front,
        mixed,
        tangled,
    )
}
_FLOW_SHARES = (33, 17, 7, 8, 14, 5, 5, 1, 2, 8, 10)
_SOIL_SHARES = (6, 4, 6, 4, 12, 5, 17, 6, 33, 7, 3)


def faded(family: Family) -> Family:
    """The same shapes at low contrast. Without them, a faint rod is taken for a small dense one."""

    def draw(c: Canvas) -> np.ndarray:
        picture = family(c).astype(np.float32)
        background = float(picture.mean() > 0.5)
        return background + c.between(0.04, 0.6) * (picture - background)

    return draw


def any_flow(c: Canvas) -> np.ndarray:
    return c.dice.choices(list(FAMILIES.values()), _FLOW_SHARES)[0](c)


def any_soil(c: Canvas) -> np.ndarray:
    return c.dice.choices(list(FAMILIES.values()), _SOIL_SHARES)[0](c)
