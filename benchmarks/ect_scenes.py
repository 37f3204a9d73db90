"""Scenes of kinds that no network was trained on, and what the capacitance benchmarks share."""

import numpy as np

from basestation.ect.api import image_error
from basestation.ect.forward import calibration_readings
from basestation.ect.scenes import TAU
from basestation.ect.simulation import add_noise


def cross(c):
    u, v = map(np.abs, c.axes(c.between(0, TAU), c.place(0.7)))
    return (np.minimum(u, v) < 0.13) & (np.maximum(u, v) < 0.6)


def corner(c):
    u, v = c.axes(c.between(0, TAU), c.place(0.8))
    return (np.maximum(abs(u), abs(v)) < 0.55) & (np.minimum(u, v) < -0.25)


def star(c):
    u, v = c.axes(c.between(0, TAU), c.place(0.65))
    return np.hypot(u, v) < 0.42 + 0.2 * np.cos(5 * np.arctan2(v, u))


def thin_ring(c):
    return abs(np.hypot(*c.axes(0, c.place(0.7))) - c.between(0.4, 0.6)) < 0.07


def stripes(c):
    return np.sin(c.axes(c.between(0, TAU))[0] * c.between(4, 7) + c.between(0, TAU)) > 0


def chequers(c):
    u, v = c.axes(c.between(0, TAU), c.place(0.7))
    return u * v > 0


def many_rods(c):
    return np.logical_or.reduce([c.disc(0.11) for _ in range(9)])


def faint_rod(c):
    return 0.15 * c.disc(c.between(0.2, 0.4))


def dense_rod(c):
    """At a permittivity far above the calibration's."""
    return 3.0 * c.disc(c.between(0.2, 0.4))


def ramp(c):
    return np.clip(0.5 + 0.35 * c.axes(c.between(0, TAU))[0], 0, 1)


INTRICATE = (cross, corner, star, thin_ring, stripes, chequers, many_rods)
UNLIKE = (*INTRICATE, faint_rod, dense_rod, ramp)


def error_of(solver, readings, truth, noise=0.01, seed=0, calibration=None, **faults):
    """The mean of eq 42, after noise and faults are added to readings in pF/m."""
    sensor = solver.sensor
    empty, full = calibration or calibration_readings(sensor)
    noisy = add_noise(sensor, readings, noise, np.random.default_rng(seed), **faults)
    estimate = solver.solve((noisy - empty) / (full - empty)).permittivity
    return image_error(truth, estimate).mean()


def print_row(*cells):
    texts = (cell if isinstance(cell, str) else f"{cell:.1f}" for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)
