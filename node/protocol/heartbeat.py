"""A node's report on itself. See docs/protocol.md."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from node.crop import WHOLE, check_regions
from node.crop.layout import DatedLayout
from node.errors import PacketError, SparsefieldError
from node.support.toml_settings import build

MAX_HEARTBEAT_BYTES = 16384


@dataclasses.dataclass(frozen=True)
class Heartbeat:
    """Every field may be left out."""

    version: str | None = None
    protocol: int | None = None
    """From 2 on, it asks for a greeting."""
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
    earlier_regions: tuple[tuple[str, ...], ...] | None = None
    """Likewise for frames from before its regions were changed, oldest first."""
    layouts: tuple[dict[str, Any], ...] | None = None
    """Each is a `DatedLayout`, oldest first. A camera gives them for a while after it starts."""

    @property
    def rosters(self) -> list[tuple[str, ...]]:
        return [names for names in (*(self.earlier_regions or ()), self.regions) if names]

    def to_bytes(self) -> bytes:
        known = {name: value for name, value in vars(self).items() if value is not None}
        data = json.dumps(known, separators=(",", ":")).encode()
        if len(data) > MAX_HEARTBEAT_BYTES and self.layouts:
            return dataclasses.replace(self, layouts=self.layouts[:-1] or None).to_bytes()
        if len(data) > MAX_HEARTBEAT_BYTES and self.earlier_regions:
            # The later ones get their turn once the frames of the oldest have gone.
            return dataclasses.replace(self, earlier_regions=self.earlier_regions[:-1]).to_bytes()
        return data

    @classmethod
    def from_bytes(cls, data: bytes) -> "Heartbeat":
        """Fields that this version does not know are passed over."""
        if len(data) > MAX_HEARTBEAT_BYTES:
            raise PacketError(f"a heartbeat has at most {MAX_HEARTBEAT_BYTES} bytes")
        try:
            table = json.loads(data)
            known = {name: table[name] for name in vars(cls()) if table.get(name) is not None}
            heartbeat = build(cls, known, Path())
            for names in (known.pop("regions", ()), *known.pop("earlier_regions", ())):
                check_regions(dict.fromkeys(names, WHOLE))
            for layout in known.pop("layouts", ()):
                DatedLayout.from_table(layout)
        except (ValueError, AttributeError, RecursionError, SparsefieldError) as error:
            raise PacketError(f"it is not a heartbeat: {error}") from None
        for name, value in known.items():
            if not (value.isprintable() if isinstance(value, str) else abs(value) < 2**63):
                raise PacketError(f"it is not a heartbeat: {name} is unprintable or too large")
        return heartbeat
