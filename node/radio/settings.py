"""The `[radio]` table of a node's settings."""

import dataclasses
import re
import shlex
from pathlib import Path

from node.errors import SparsefieldError
from node.protocol.airtime import LEAST_AIRTIME, REGIONS, Band, check_rate, plain_hex
from node.support.clock import DAY
from node.support.toml_settings import check_range

_HEX_DIGITS = {"dev_eui": 16, "join_eui": 16, "app_key": 32}


@dataclasses.dataclass(frozen=True)
class RadioSettings:
    region: str
    modem: Path | None = None
    command: str | None = dataclasses.field(default=None, repr=False)
    baud: int = 115200
    dev_eui: str | None = None
    join_eui: str | None = None
    app_key: str | None = dataclasses.field(default=None, repr=False)
    sub_band: int = 2
    data_rate: int | None = None
    airtime: float = 30.0
    jitter: float = 60.0
    asleep: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "region", self.region.upper())
        if self.region not in REGIONS:
            raise SparsefieldError(f"region must be one of {', '.join(REGIONS)}")
        if (self.modem is None) == (self.command is None):
            raise SparsefieldError("set either modem or command")
        if self.command is not None:
            if not all(mark in " ".join(self.words[1:]) for mark in ("{port}", "{hex}")):
                raise SparsefieldError("command needs {port} and {hex} among its arguments")
            if self.data_rate is None:
                raise SparsefieldError("command needs data_rate, to know the limit and the airtime")
        if self.data_rate is not None:
            check_rate(self.region, self.data_rate)
        for name, digits in _HEX_DIGITS.items():
            if (text := getattr(self, name)) is not None:
                object.__setattr__(self, name, text := plain_hex(text))
                if not re.fullmatch(f"[0-9A-F]{{{digits}}}", text):
                    raise SparsefieldError(f"{name} must be {digits} hexadecimal digits")
        check_range("baud", self.baud, 1200, 1_000_000)
        check_range("sub_band", self.sub_band, 1, 8)
        check_range("airtime", self.airtime, LEAST_AIRTIME, DAY)
        check_range("jitter", self.jitter, 0, 3600)
        check_range("asleep", self.asleep, 0, DAY)

    @property
    def words(self) -> list[str]:
        """Of `command`, which no shell sees."""
        try:
            return shlex.split(self.command or "")
        except ValueError as error:
            raise SparsefieldError(f"command: {error}") from None

    @property
    def band(self) -> Band:
        return REGIONS[self.region]
