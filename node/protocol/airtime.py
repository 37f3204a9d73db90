"""LoRaWAN data rates, and how long a packet is on the air."""

import math
import re
from typing import NamedTuple

from node.errors import SparsefieldError
from node.support.clock import DAY

LEAST_AIRTIME = 5


_FRAMING_BYTES = 13  # MAC header, frame header, port and integrity code
_PREAMBLE_SYMBOLS = 12.25


class DataRate(NamedTuple):
    spreading: int
    bandwidth: int
    payload: int

    def airtime(self, payload: int) -> float:
        """Seconds for an uplink, at coding rate 4/5 with an explicit header and a CRC."""
        symbol = 2**self.spreading / self.bandwidth
        bits_a_symbol = self.spreading - 2 * (symbol > 0.016)  # low data rate optimisation
        bits = 8 * (payload + _FRAMING_BYTES) - 4 * self.spreading + 44
        return symbol * (_PREAMBLE_SYMBOLS + 8 + 5 * math.ceil(bits / (4 * bits_a_symbol)))


class Band(NamedTuple):
    rates: dict[int, DataRate]
    """As a device starts: in AU915 and AS923, with the 400 ms dwell limit."""
    duty_cycle: float
    joins_at: int | None = None
    """The data rate of a join, where the device is given no choice."""
    without_dwell: dict[int, DataRate] | None = None
    """The rates once a network has lifted the dwell limit."""

    @property
    def usual(self) -> int:
        """The data rate of SF7 at 125 kHz, which a node near its gateway gets."""
        return min(number for number, rate in self.rates.items() if rate.spreading == 7)

    def needs_lifting(self, number: int) -> bool:
        """Whether the dwell limit, if the band has one, leaves this rate no room for a picture."""
        return bool(self.without_dwell) and number <= min(self.rates)

    def allowance(self, airtime: float) -> float:
        """Seconds a day: `airtime`, unless the duty cycle leaves fewer."""
        return min(airtime, self.duty_cycle * DAY)


def _narrow(first: int, spreading: int, *payloads: int) -> dict[int, DataRate]:
    return {first + n: DataRate(spreading - n, 125_000, size) for n, size in enumerate(payloads)}


_USUAL = _narrow(0, 12, 51, 51, 51, 115, 222, 222)
_DWELL = _narrow(2, 10, 11, 53, 125)
_AU915_FAST = {5: DataRate(7, 125_000, 222), 6: DataRate(8, 500_000, 222)}
_AS923_FAST = {5: DataRate(7, 125_000, 242)}
REGIONS = {
    "EU868": Band(_USUAL | {6: DataRate(7, 250_000, 222)}, 0.01),
    "US915": Band(_narrow(0, 10, 11, 53, 125, 242) | {4: DataRate(8, 500_000, 242)}, 1, 0),
    "AU915": Band(_DWELL | _AU915_FAST, 1, 2, _USUAL | _AU915_FAST),
    "AS923": Band(_DWELL | _AS923_FAST, 0.01, 2, _USUAL | _AS923_FAST),
    "IN865": Band(_USUAL, 1),
}


def data_rate(region: str, number: int) -> DataRate:
    """One that carries no picture under the dwell limit is of use only where that is lifted."""
    band = REGIONS[region]
    rates = band.without_dwell if band.without_dwell and band.needs_lifting(number) else band.rates
    if number not in (band.without_dwell or rates):
        rates = band.without_dwell or rates
        known = f"{min(rates)} to {max(rates)}"
        raise SparsefieldError(f"data rate is {number}, but {region} has {known}")
    return rates[number]


def plain_hex(text: str) -> str:
    """Consoles and labels show an EUI or a key with various marks between its bytes."""
    return re.sub(r"0[xX]|[\s:,-]", "", text).upper()


def check_rate(region: str, number: int) -> None:
    from node.protocol.radio_tags import MIN_UPLINK_BYTES

    payload = data_rate(region, number).payload
    if payload < MIN_UPLINK_BYTES:
        raise SparsefieldError(
            f"{region} DR{number} carries {payload} bytes, and a picture needs"
            f" {MIN_UPLINK_BYTES}: choose a higher data rate"
        )
