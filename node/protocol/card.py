"""The format of an originals folder: picture files, and an index that holds the packets."""

import dataclasses
import json
import sqlite3
from pathlib import Path
from typing import NamedTuple

from node.crop import Box, Layout, check_box, check_regions
from node.errors import SparsefieldError
from node.protocol.topics import check_name
from node.support.clock import Moment
from node.support.salvage import Salvaged, salvage

FOLDER = "originals"
INDEX = "frames.db"
FORMAT = 1

SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE setups (id INTEGER PRIMARY KEY, setup TEXT NOT NULL UNIQUE);
CREATE TABLE frames (
    id INTEGER PRIMARY KEY AUTOINCREMENT, setup_id INTEGER NOT NULL, rank REAL NOT NULL,
    epoch INTEGER NOT NULL, sequence INTEGER NOT NULL,
    clock REAL NOT NULL, synced INTEGER NOT NULL, boot TEXT NOT NULL, uptime REAL NOT NULL,
    packets BLOB NOT NULL);
CREATE INDEX frames_by_rank ON frames (rank);
CREATE TABLE pictures (
    frame_id INTEGER PRIMARY KEY, rank REAL NOT NULL,
    name TEXT NOT NULL, bytes INTEGER NOT NULL, crc INTEGER NOT NULL);
CREATE INDEX pictures_by_rank ON pictures (rank);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclasses.dataclass(frozen=True)
class Setup:
    """What it takes, beside the packets, to make sense of a frame."""

    node: str
    crop: Box
    regions: tuple[str, ...]
    layout: Layout | None = dataclasses.field(default=None, hash=False)
    """Where those regions lay. The first release did not write it."""

    def to_json(self) -> str:
        return json.dumps(vars(self) | {"layout": self.layout and self.layout.to_table()})

    @classmethod
    def from_json(cls, text: str) -> "Setup":
        table = json.loads(text)
        layout = Layout.from_table(table["layout"]) if table.get("layout") else None
        setup = cls(table["node"], tuple(table["crop"]), tuple(table["regions"]), layout)
        check_name(setup.node)
        check_box("crop", setup.crop)
        check_regions(dict.fromkeys(setup.regions, setup.crop))
        return setup


class Entry(NamedTuple):
    epoch: int
    sequence: int
    moment: Moment
    packets: list[bytes]


def has_tables(db: sqlite3.Connection) -> bool:
    """False for a new file. Raises if it is anything but an index of this format."""
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found == 0 and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        return False
    if found != FORMAT:
        raise SparsefieldError(f"{INDEX} is of format {found}; this is format {FORMAT}")
    return True


def salvage_index(index: Path, setup: Setup | None = None) -> Salvaged:
    """Frames whose setup is lost are given `setup`, or else are lost with it."""

    def mend(db: sqlite3.Connection, _: Salvaged) -> None:
        orphans = "setup_id NOT IN (SELECT id FROM setups)"
        if setup:
            text = setup.to_json()
            db.execute("INSERT OR IGNORE INTO setups (setup) VALUES (?)", (text,))
            own = "(SELECT id FROM setups WHERE setup = ?)"
            db.execute(f"UPDATE frames SET setup_id = {own} WHERE {orphans}", (text,))
        db.execute(f"DELETE FROM frames WHERE {orphans}")
        # A picture whose frame is lost stays listed, and its number must not be given again.
        db.execute("DELETE FROM sqlite_sequence")
        db.execute(
            "INSERT INTO sqlite_sequence SELECT 'frames', ifnull(max(id), 0)"
            " FROM (SELECT id FROM frames UNION ALL SELECT frame_id FROM pictures)"
        )

    return salvage(index, lambda db: db.executescript(SCHEMA), mend)


def picture_path(folder: Path, name: str) -> Path:
    """Whatever an index says, it is in `folder`."""
    return folder / Path(name).name
