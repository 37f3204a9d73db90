"""Volumetric water content, in m³/m³, from permittivity."""

import math

import numpy as np

from basestation.ect.sensor import Sensor


def topp(permittivity: np.ndarray) -> np.ndarray:
    """Topp, Davis and Annan (1980), for mineral soils."""
    return -5.3e-2 + permittivity * (2.92e-2 + permittivity * (-5.5e-4 + permittivity * 4.3e-6))


def water_content(sensor: Sensor, permittivity: np.ndarray) -> np.ndarray:
    if not sensor.water_curve:
        return np.maximum(topp(permittivity), 0)
    return np.interp(permittivity, *np.array(sensor.water_curve).T).astype(np.float32)


def mean_water(sensor: Sensor, permittivity: np.ndarray) -> np.ndarray:
    """[frames], over the cross-section. NaN unless the sensor holds soil."""
    if not sensor.soil:
        return np.full(len(permittivity), np.nan, np.float32)
    return water_content(sensor, permittivity[:, sensor.inside]).mean(axis=1)


def volume_ml(sensor: Sensor) -> float:
    """Of the soil along the electrodes. Times the mean water content, it is the total water."""
    area = sensor.size_mm**2 * (math.pi / 4 if sensor.geometry.shape == "round" else 1)
    return area * sensor.length_mm / 1000
