"""What the user knows and no node does: the site's time zone, and labels such as a treatment."""

import dataclasses
import json
import math
import re
import zoneinfo
from collections.abc import Collection
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from basestation.support.sun import Location
from node.errors import SparsefieldError
from node.support.toml_settings import as_table, build, check_range

LABEL_TABLES = ("labels", "region_labels")
SITE_KEYS = ("timezone", "latitude", "longitude")
WHOLE_NODE = ""
"""In place of a region's name."""
SCALE = "view_cm2"
"""The label that gives the ground in a camera's whole view."""

_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")

Labels = dict[str, str]


@dataclasses.dataclass(frozen=True)
class SiteLabels:
    timezone: str | None = None
    labels: dict[str, Labels] = dataclasses.field(default_factory=dict)
    """By node."""
    region_labels: dict[str, dict[str, Labels]] = dataclasses.field(default_factory=dict)
    """By node and region."""
    latitude: float | None = None
    longitude: float | None = None

    @property
    def zone(self) -> zoneinfo.ZoneInfo:
        import tzlocal

        try:
            return zoneinfo.ZoneInfo(self.timezone or tzlocal.get_localzone_name() or "UTC")
        except (LookupError, ValueError, OSError):
            raise SparsefieldError(
                f"timezone {self.timezone or 'of this machine'} is unknown:"
                ' set one such as timezone = "Europe/London"'
            ) from None

    @property
    def location(self) -> Location | None:
        if self.latitude is None or self.longitude is None:
            return None
        return Location(self.latitude, self.longitude)

    def by_region(self, node: str) -> dict[str, Labels]:
        return {WHOLE_NODE: self.labels.get(node, {})} | self.region_labels.get(node, {})


def read_labels(table: dict[str, Any], taken: Collection[str]) -> SiteLabels:
    """From a station's configuration. No label may have one of the names in `taken`."""
    site = build(SiteLabels, {key: table[key] for key in SITE_KEYS if key in table}, Path())
    check_range("latitude", site.latitude, -90, 90)
    check_range("longitude", site.longitude, -180, 180)
    if (site.latitude is None) != (site.longitude is None):
        raise SparsefieldError("latitude and longitude go together")
    if site.timezone is not None:
        site.zone  # noqa: B018 (it raises for an unknown zone)
    for node, tables in table.get("nodes", {}).items():
        where = f"nodes.{node}.region_labels"
        site.labels[node] = _labels(tables.get("labels", {}), f"nodes.{node}.labels", taken)
        site.region_labels[node] = {
            region: _labels(labels, f"{where}.{region}", taken)
            for region, labels in as_table(tables.get("region_labels", {}), where).items()
        }
    return site


def save_labels(db: Connection, site: SiteLabels) -> None:
    """So that a data folder gives the same tables without its configuration, on any machine."""
    record = dataclasses.asdict(site) | {"timezone": site.zone.key}
    db.execute("UPDATE station SET trial = ?", (json.dumps(record),))


def stored_labels(db: Connection) -> SiteLabels:
    return SiteLabels(
        **json.loads(db.execute("SELECT ifnull(trial, '{}') FROM station").fetchone()[0])
    )


def scale_of(text: str | None) -> float | None:
    """None unless it is a number above zero."""
    try:
        return value if 0 < (value := float((text or "").replace(",", "."))) < math.inf else None
    except ValueError:
        return None


def check_label(name: str, value: object, where: str, taken: Collection[str]) -> None:
    if name in taken:
        raise SparsefieldError(f"{where}: the crop tables have a column of that name")
    if isinstance(value, dict | list):
        raise SparsefieldError(f"{where} must be text, a number or a date")
    if name == SCALE and value is not None and scale_of(str(value)) is None:
        raise SparsefieldError(
            f"{where} must be a number of square centimetres, with no mark between thousands:"
            f" {value!r} is not"
        )
    if name == SCALE and isinstance(value, str) and _THOUSANDS.fullmatch(value):
        raise SparsefieldError(
            f"{where}: {value!r} may be in thousands or have decimals."
            " Leave out the mark, or give fewer decimals"
        )


def _labels(table: Any, where: str, taken: Collection[str]) -> Labels:
    for name, value in as_table(table, where).items():
        check_label(name, value, f"{where}.{name}", taken)
    return {name: str(value) for name, value in table.items()}
