"""A station's results as ordinary files."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection

from basestation.kinds import KINDS
from basestation.kinds.capacitance import tables as sensors
from basestation.kinds.pictures.crop import tables as crop
from basestation.kinds.pictures.orders.close_ups import dump_close_ups
from basestation.store.labels import SiteLabels, stored_labels
from basestation.store.nodes import nodes_and_kinds
from basestation.support.spreadsheets import DecimalMark, for_excel
from basestation.support.times import ALWAYS, Span
from node.protocol.envelope import CAPACITANCE, PICTURE

_TABLES = {
    "crop.csv": (PICTURE, crop.frames_csv),
    "crop-daily.csv": (PICTURE, crop.daily_csv),
    "sensors.csv": (CAPACITANCE, sensors.sensors_csv),
    "sensors-daily.csv": (CAPACITANCE, sensors.daily_csv),
}


def folder_names(db: Connection) -> dict[str, str]:
    """For each node, its own name, unless a table or an earlier node has that on some disk.

    Disks made for Windows or macOS take names as one that differ in case or in a final dot.
    """
    taken, folders = set(_TABLES), {}
    for node_id, name in sorted({row[:2] for row in nodes_and_kinds(db)}):
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        folders[name] = f"{name}+{node_id}" if plain in taken else name
        taken.add(plain)
    return folders


def dump_store(
    db: Connection,
    out: Path,
    nodes: Sequence[str] | None = None,
    site: SiteLabels | None = None,
    span: Span = ALWAYS,
    excel: DecimalMark | None = None,
) -> dict[str, int]:
    """Returns how many results each node has. `site` is by default what the station last had."""
    chosen = nodes_and_kinds(db, nodes)
    out.mkdir(parents=True, exist_ok=True)
    counts = dict.fromkeys((name for _, name, _ in chosen), 0)
    folders = folder_names(db)
    for node_id, name, code in chosen:
        (out / folders[name]).mkdir(exist_ok=True)
        counts[name] += KINDS[code].dump(db, node_id, out / folders[name], span)
        if code == PICTURE:
            dump_close_ups(db, node_id, out / folders[name], span)
    for name, (kind, table) in _TABLES.items():
        if any(code == kind for _, _, code in chosen):
            with (out / name).open("w", newline="", encoding="utf-8") as file:
                file.writelines(for_excel(table(db, site or stored_labels(db), nodes, span), excel))
    return counts
