"""How far a real instrument may differ from its description. Networks are trained for this."""

from dataclasses import replace

import numpy as np

from basestation.ect.forward import ROUGH_RINGS, calibration_readings
from basestation.ect.sensor import Sensor

SHIFT_DEGREES, COVER, WALL, GAIN = 2.0, 0.1, 0.2, 0.02


def as_built(sensor: Sensor, shifts: np.ndarray, cover: float, wall: float) -> Sensor:
    """Each argument runs from −1 to 1 of its tolerance. Electrodes stop short of touching."""
    geometry = sensor.geometry
    widths, gap = np.array(geometry.widths), geometry.narrowest_gap
    widths *= 1 + min(cover * COVER, gap / 2 / widths.max())
    geometry = replace(geometry, widths=tuple(widths.tolist()))
    reach = min(SHIFT_DEGREES, 0.45 * geometry.narrowest_gap)
    angles = tuple(((geometry.angles + reach * shifts) % 360).tolist())
    thickness = min(1.0, geometry.wall * (1 + wall * WALL))
    return replace(sensor, geometry=replace(geometry, angles=angles, wall=thickness))


def standing_level(sensor: Sensor) -> np.ndarray:
    """[pairs]: the empty capacitance over the span. A gain g adds g·(y + this) to a reading y."""
    empty, full = calibration_readings(sensor, ROUGH_RINGS)
    return empty / (full - empty)
