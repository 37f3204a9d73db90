"""A station's state, read from its store."""

import dataclasses
import shutil
import time
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from basestation.data_folder import open_store
from basestation.kinds.pictures.crop.regions import newest_backlog
from basestation.store.labels import stored_labels
from basestation.store.overview import gaps, overview
from basestation.store.queue import queued_count
from basestation.store.rejects import rejects_by_node
from node.support.clock import DAY
from node.support.sqlite import used_bytes

_GAPS_SHOWN = 8
_HEADINGS = ("node", "heard", "frames", "missing", "queued", "failed", "spool", "free MB", "volts")


def read_status(data: Path) -> dict[str, Any]:
    with open_store(data, to_read=True) as db:
        nodes = [dataclasses.asdict(node) | {"gaps": gaps(db, node.id)} for node in overview(db)]
        return {
            "store_bytes": used_bytes(db),
            "disk_free": shutil.disk_usage(data).free,
            "nodes": nodes,
            "unheard": sorted(stored_labels(db).labels.keys() - {node["name"] for node in nodes}),
            "set_aside": rejects_by_node(db),
        }


def unfinished(db: Connection) -> list[str]:
    """Why results that are read now may be incomplete, in words."""
    notes = [f"{queued} frames are still to be solved"] if (queued := queued_count(db)) else []
    if newest_backlog(db):
        notes.append("new regions are still to be measured in earlier pictures")
    return [f"{note}: run this again once the station has done so" for note in notes]


def as_text(status: dict[str, Any]) -> str:
    rows = [_HEADINGS, *map(_row, status["nodes"])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines += [f"{node['name']}: {note}" for node in status["nodes"] for note in _notes(node)]
    lines += [f"{name}: it is in the settings, but was never heard" for name in status["unheard"]]
    lines += [
        f"{each['node']}: {each['count']} packets set aside, the last {_ago(each['last'])}:"
        f" {each['reason']}"
        for each in status["set_aside"]
    ]
    sizes = f"{status['store_bytes'] / 1e6:.1f} MB; {status['disk_free'] / 1e6:.0f} MB are free"
    return "\n".join([*lines, f"The store takes {sizes}."])


def _row(node: dict[str, Any]) -> tuple[str, ...]:
    beat = node["heartbeat"]
    missing = sum(last - first + 1 for first, last in node["gaps"])
    free = beat["disk_free"] and beat["disk_free"] // 10**6
    counts = (node["frames"], missing, node["queued"], node["failed"], beat["spool_frames"])
    values = (node["name"], _ago(node["last_seen"]), *counts, free, beat["voltage"])
    return tuple("-" if value is None else str(value) for value in values)


def _notes(node: dict[str, Any]) -> list[str]:
    beat, notes = node["heartbeat"], []
    if node["gaps"]:
        spans = [str(a) if a == b else f"{a}-{b}" for a, b in node["gaps"][-_GAPS_SHOWN:]]
        more = "..., " if len(node["gaps"]) > _GAPS_SHOWN else ""
        notes.append(f"gaps at frames {more}{', '.join(spans)}")
    if beat["thinned"]:
        notes.append(f"{beat['thinned']} frames were thinned out, for spool room or airtime")
    if beat["failures"]:
        last = f"; the last: {beat['last_failure']}" if beat["last_failure"] else ""
        notes.append(f"{beat['failures']} captures failed{last}")
    if node["problem"]:
        notes.append(f"frames are not solved: {node['problem']}")
    return notes


def _ago(moment: float) -> str:
    seconds = max(0.0, time.time() - moment)
    for unit, length in (("days", DAY), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit} ago"
    return f"{seconds:.0f} s ago"
