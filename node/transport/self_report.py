"""What a node says of itself in a heartbeat."""

import shutil
from pathlib import Path

from node.protocol.heartbeat import Heartbeat
from node.transport.spool import Spool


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
