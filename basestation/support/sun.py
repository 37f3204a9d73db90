"""How high the sun stands."""

from typing import NamedTuple

import numpy as np

from node.support.clock import DAY

_NOON_OF_2000 = 946_728_000


class Location(NamedTuple):
    """In degrees north and east."""

    latitude: float
    longitude: float

    def sun_elevation(self, times: np.ndarray) -> np.ndarray:
        """In degrees, as it is seen through the air, by the Astronomical Almanac's short formulae.

        The refraction is Sæmundsson's, which holds above the horizon.
        """
        days = (times - _NOON_OF_2000) / DAY
        anomaly = np.radians(357.528 + 0.9856003 * days)
        centre = 1.915 * np.sin(anomaly) + 0.020 * np.sin(2 * anomaly)
        along = np.radians(280.460 + 0.9856474 * days + centre)
        tilt, latitude = np.radians(23.439 - 4e-7 * days), np.radians(self.latitude)
        ascension = np.arctan2(np.cos(tilt) * np.sin(along), np.cos(along))
        declination = np.arcsin(np.sin(tilt) * np.sin(along))
        hour_angle = np.radians(280.46062 + 360.98564737 * days + self.longitude) - ascension
        sine = np.sin(latitude) * np.sin(declination)
        sine = sine + np.cos(latitude) * np.cos(declination) * np.cos(hour_angle)
        true = np.degrees(np.arcsin(sine))
        low = np.maximum(true, -1)
        return true + 1.02 / 60 / np.tan(np.radians(low + 10.3 / (low + 5.11)))
