"""What the user knows and no node does: the site's time zone, and labels such as a treatment."""

import dataclasses
import json
import zoneinfo
from collections.abc import Collection
from sqlite3 import Connection
from typing import Any

from node.errors import SparsefieldError
from node.support.toml_settings import as_table

LABEL_TABLES = ("labels", "region_labels")

Labels = dict[str, str]


@dataclasses.dataclass(frozen=True)
class SiteLabels:
    timezone: str | None = None
    labels: dict[str, Labels] = dataclasses.field(default_factory=dict)
    """By node."""
    region_labels: dict[str, dict[str, Labels]] = dataclasses.field(default_factory=dict)
    """By node and region."""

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
    def label_names(self) -> list[str]:
        tables = [*self.labels.values()]
        tables += [labels for node in self.region_labels.values() for labels in node.values()]
        return list(dict.fromkeys(name for labels in tables for name in labels))

    def labels_of(self, node: str, region: str) -> Labels:
        return self.labels.get(node, {}) | self.region_labels.get(node, {}).get(region, {})


def read_labels(table: dict[str, Any], taken: Collection[str]) -> SiteLabels:
    """From a station's configuration. No label may have one of the names in `taken`."""
    site = SiteLabels(str(table["timezone"]) if "timezone" in table else None)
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


def _labels(table: Any, where: str, taken: Collection[str]) -> Labels:
    for name, value in as_table(table, where).items():
        if name in taken:
            raise SparsefieldError(f"{where}.{name}: the crop tables have a column of that name")
        if isinstance(value, dict | list):
            raise SparsefieldError(f"{where}.{name} must be text, a number or a date")
    return {name: str(value) for name, value in table.items()}
