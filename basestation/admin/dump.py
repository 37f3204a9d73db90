"""A station's results as ordinary files."""

from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection

from basestation.kinds import KINDS
from basestation.kinds.pictures.crop.tables import daily_csv, frames_csv
from basestation.store.labels import SiteLabels, stored_labels
from basestation.store.nodes import nodes_and_kinds
from node.protocol.envelope import PICTURE


def dump_store(
    db: Connection, out: Path, nodes: Sequence[str] | None = None, site: SiteLabels | None = None
) -> dict[str, int]:
    """Returns how many results each node has. `site` is by default what the station last had."""
    chosen = nodes_and_kinds(db, nodes)
    out.mkdir(parents=True, exist_ok=True)
    counts = dict.fromkeys((name for _, name, _ in chosen), 0)
    for node_id, name, code in chosen:
        (out / name).mkdir(exist_ok=True)
        counts[name] += KINDS[code].dump(db, node_id, out / name)
    if any(code == PICTURE for _, _, code in chosen):
        for name, table in (("crop.csv", frames_csv), ("crop-daily.csv", daily_csv)):
            with (out / name).open("w", newline="", encoding="utf-8") as file:
                file.writelines(table(db, site or stored_labels(db), nodes))
    return counts
