"""What a node says of itself in a heartbeat."""

import json
import shutil
import time
from pathlib import Path

from node.protocol.heartbeat import Heartbeat
from node.support.clock import DAY
from node.transport.spool import Spool
from node.transport.spool_file import DAMAGE_NOTE


def take_heartbeat(
    spool: Spool, version: str, last_failure: str | None, voltage_file: Path | None
) -> Heartbeat:
    counters, last_failure = spool.counters(), last_failure or _recent_damage(spool)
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


def _recent_damage(spool: Spool) -> str | None:
    when, what = json.loads(spool.recall(DAMAGE_NOTE) or "[0, null]")
    return what if time.time() < when + DAY else None


def _voltage(file: Path | None) -> float | None:
    """Linux gives a supply's voltage in microvolts."""
    file = file or min(Path("/sys/class/power_supply").glob("*/voltage_now"), default=None)
    try:
        return round(int(file.read_text()) / 1e6, 3) if file else None
    except (OSError, ValueError):
        return None
