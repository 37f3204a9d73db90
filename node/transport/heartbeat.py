"""A node's report on itself. See docs/protocol.md."""

import dataclasses
import json
import shutil
from pathlib import Path

from node.crop import WHOLE, check_regions
from node.errors import PacketError, SparsefieldError
from node.toml_settings import build
from node.transport.spool import Spool

MAX_HEARTBEAT_BYTES = 16384


@dataclasses.dataclass(frozen=True)
class Heartbeat:
    """Every field may be left out."""

    version: str | None = None
    sequence: int | None = None
    spool_frames: int | None = None
    spool_bytes: int | None = None
    thinned: int | None = None
    failures: int | None = None
    last_failure: str | None = None
    disk_free: int | None = None
    voltage: float | None = None
    every: float | None = None
    """Seconds to the next heartbeat. A node that is about to end or to sleep leaves it out."""
    regions: tuple[str, ...] | None = None
    """The names of the regions whose readings its packets carry."""

    def to_bytes(self) -> bytes:
        known = {name: value for name, value in vars(self).items() if value is not None}
        return json.dumps(known, separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Heartbeat":
        """Fields that this version does not know are passed over."""
        if len(data) > MAX_HEARTBEAT_BYTES:
            raise PacketError(f"a heartbeat has at most {MAX_HEARTBEAT_BYTES} bytes")
        try:
            table = json.loads(data)
            known = {name: table[name] for name in vars(cls()) if table.get(name) is not None}
            heartbeat = build(cls, known, Path())
            check_regions(dict.fromkeys(known.pop("regions", ()), WHOLE))
        except (ValueError, AttributeError, RecursionError, SparsefieldError) as error:
            raise PacketError(f"it is not a heartbeat: {error}") from None
        for name, value in known.items():
            if not (value.isprintable() if isinstance(value, str) else abs(value) < 2**63):
                raise PacketError(f"it is not a heartbeat: {name} is unprintable or too large")
        return heartbeat


def take_heartbeat(
    spool: Spool, version: str, last_failure: str | None, voltage_file: Path | None
) -> Heartbeat:
    counters = spool.counters()
    return Heartbeat(
        version=version,
        sequence=counters.sequence,
        spool_frames=len(spool),
        spool_bytes=spool.used_bytes(),
        thinned=counters.thinned,
        failures=counters.failures,
        last_failure=last_failure and "".join(filter(str.isprintable, last_failure))[-120:],
        disk_free=shutil.disk_usage(spool.path).free,
        voltage=_voltage(voltage_file),
    )


def _voltage(file: Path | None) -> float | None:
    """Linux gives a supply's voltage in microvolts."""
    file = file or min(Path("/sys/class/power_supply").glob("*/voltage_now"), default=None)
    try:
        return round(int(file.read_text()) / 1e6, 3) if file else None
    except (OSError, ValueError):
        return None
