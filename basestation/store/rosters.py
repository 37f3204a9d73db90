"""The names of the regions that a camera measures."""

from collections.abc import Sequence
from sqlite3 import Connection

from node.packets.trailer import roster_of


def save_roster(db: Connection, node_id: int, names: Sequence[str]) -> None:
    roster = roster_of(names)
    for place, name in enumerate(names):
        name_region(db, node_id, roster, place, name)


def name_region(db: Connection, node_id: int, roster: int, place: int, name: str) -> None:
    """For a link so thin that names come one at a time."""
    db.execute("INSERT OR IGNORE INTO rosters VALUES (?, ?, ?, ?)", (node_id, roster, place, name))


def place_by_name(db: Connection, node_id: int, roster: int, name: str) -> int:
    """In a roster that the station keeps itself. A new name goes at its end."""
    query = "SELECT name, place FROM rosters WHERE node_id = ? AND roster = ?"
    places = dict(db.execute(query, (node_id, roster)))
    name_region(db, node_id, roster, place := places.get(name, len(places)), name)
    return place
