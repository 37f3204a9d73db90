"""Having the node measure drawn regions: from now on, and back through its card."""

import json
import math
from sqlite3 import Connection, Row
from typing import Any, NamedTuple

import numpy as np

from basestation.kinds.pictures.crop import remeasured
from basestation.kinds.pictures.crop.drawing import forget_measured
from basestation.kinds.pictures.crop.hues import Hues
from basestation.kinds.pictures.crop.regions import drawn_places, list_regions
from basestation.kinds.pictures.crop.shapes import Shape
from basestation.kinds.pictures.orders import table
from basestation.kinds.pictures.orders.asking import order_bytes
from basestation.kinds.pictures.table import latest_shape
from basestation.store import queue
from basestation.store.frames import capture_time_of
from basestation.store.streams import frame_by_tag
from node.crop.areas import write_area
from node.protocol.envelope import PICTURE
from node.protocol.orders import Change, Survey
from node.protocol.remote_keys import REGION
from node.protocol.replies import Standing, Surveyed

_DECIMALS = 4
_SURVEY_BYTES, _RADIO_SURVEY_PIECES = 4000, 8
_FRAME_BYTES, _READING_BYTES = 6, 4


class _Wanted(NamedTuple):
    area: str
    """As JSON, on the camera's whole view."""
    since: float
    """When it was last moved."""


def nodes_with_drawn_regions(db: Connection) -> list[int]:
    query = "SELECT node_id FROM regions WHERE box NOT NULL UNION SELECT node_id FROM sent_regions"
    return [node_id for (node_id,) in db.execute(query)]


def progress_of(db: Connection, node_id: int) -> dict[str, str]:
    """By key: `asked`, `surveying`, `measured`, or `refused: ` and the reason."""
    sent = _sent(db, node_id).items()
    return {key: ": ".join(filter(None, (row["state"], row["problem"]))) for key, row in sent}


def has_next_step(db: Connection, node_id: int) -> bool:
    """Not until the last is over, so that a grid of regions goes in few orders."""
    standing = table.standing_of(db, node_id)
    if not standing or standing.is_off or not (drawn_places(db, node_id) or _sent(db, node_id)):
        return False
    orders = table.open_orders(db, node_id)
    is_busy = len(orders) >= table.MOST_OPEN or any(each["cause"] == "region" for each in orders)
    # Frames that are still to be solved would bring an erased region's readings back.
    is_erasing = any(not row["area"] for row in _sent(db, node_id).values())
    is_behind = is_erasing and (node_id, PICTURE) in queue.waiting(db)
    return not (is_busy or is_behind) and any(_to_do(db, node_id, standing))


def take_next_step(db: Connection, node_id: int) -> None:
    """The caller holds the transaction."""
    if not (has_next_step(db, node_id) and (standing := table.standing_of(db, node_id))):
        return
    _note_outcomes(db, node_id)
    changes, to_survey, _ = _to_do(db, node_id, standing)
    if changes:
        _ask_for_changes(db, node_id, standing, changes)
    elif to_survey:
        _ask_for_survey(db, node_id, standing, to_survey)


def save_survey(db: Connection, order: Row, survey: Survey, body: bytes) -> None:
    """But for a region that has been moved or erased meanwhile."""
    node_id, found = order["node_id"], Surveyed.from_bytes(body, len(survey.names))
    standing, sent = table.standing_of(db, node_id), _sent(db, node_id)
    wanted = _wanted(db, node_id, standing) if standing else {}
    since = {
        k: each.since for k, each in wanted.items() if k in sent and sent[k]["area"] == each.area
    }
    for tag, readings in found.readings.items():
        if frame_id := frame_by_tag(db, node_id, *tag):
            captured, known = (
                capture_time_of(db, frame_id),
                remeasured.remeasured_keys(db, frame_id),
            )
            new = {
                key: (reading, Hues(None, None))
                for key, reading in zip(survey.names, readings, strict=True)
                if captured >= since.get(key, math.inf) and key not in known
            }
            remeasured.save_remeasured(db, frame_id, new)
            remeasured.merge_remeasured(db, node_id, frame_id)
    db.execute(
        "UPDATE sent_regions SET before = ?1, state = iif(?1, 'surveying', 'measured'),"
        " order_id = NULL WHERE order_id = ?2",
        (found.before, order["id"]),
    )


def _to_do(
    db: Connection, node_id: int, standing: Standing
) -> tuple[dict[str, str | None], list[Row], bool]:
    """The areas to send or take back, the regions to survey, and whether an order has ended."""
    sent, wanted = _sent(db, node_id), _wanted(db, node_id, standing)
    known = {key: row["area"] for key, row in sent.items() if row["epoch"] == standing.epoch}
    changes: dict[str, str | None] = {k: None for k in sent if sent[k]["area"] and k not in wanted}
    changes |= {key: each.area for key, each in wanted.items() if known.get(key) != each.area}
    to_survey = [row for row in sent.values() if row["state"] == "surveying"]
    return changes, to_survey, any(row["order_id"] for row in sent.values())


def _wanted(db: Connection, node_id: int, standing: Standing) -> dict[str, _Wanted]:
    """One that was drawn on a picture without its sides waits until the view's shape is known."""
    shown, view = latest_shape(db, node_id), (standing.settings or {}).get("aspect")
    whole = shown if shown and shown.all_shown else view and Shape(view, True)
    places, wanted = drawn_places(db, node_id), {}
    for region in list_regions(db, node_id):
        if region.is_drawn:
            *earlier, (_, place) = places[region.ids[0]]
            is_on_view = place.drawn_on is None or place.drawn_on.all_shown
            if area := place.area if is_on_view else whole and place.on(whole):
                since = earlier[-1][0] if earlier else -math.inf
                wanted[region.key] = _Wanted(json.dumps(_shortened(write_area(area))), since)
    return wanted


def _shortened(area: Any) -> Any:
    """For a downlink. A box stays inside the picture."""
    numbers = np.round(area, _DECIMALS)
    if numbers.ndim == 1:
        numbers[2:] = np.minimum(numbers[2:], 1 - numbers[:2]).round(_DECIMALS)
    return numbers.tolist()


def _note_outcomes(db: Connection, node_id: int) -> None:
    for key, row in _sent(db, node_id).items():
        if row["order_id"] and not row["area"]:
            # It has been erased, and frames may have come before the node heard of that.
            forget_measured(db, node_id, key, -math.inf)
            db.execute("DELETE FROM sent_regions WHERE node_id = ? AND key = ?", (node_id, key))
        elif row["order_id"]:
            order = table.find_order(db, row["order_id"])
            problem = order["problem"] if order else None
            db.execute(
                "UPDATE sent_regions SET state = ?, problem = ?, order_id = NULL"
                " WHERE node_id = ? AND key = ?",
                ("refused" if problem else "surveying", problem, node_id, key),
            )


def _ask_for_changes(
    db: Connection, node_id: int, standing: Standing, changes: dict[str, str | None]
) -> None:
    """As many as one order holds."""

    def change(keys: list[str]) -> Change:
        return Change({REGION + key: json.loads(changes[key] or "null") for key in keys})

    keys = list(changes)
    while len(keys) > 1 and len(change(keys).to_bytes()) > order_bytes(standing):
        keys.pop()
    fits = len(change(keys).to_bytes()) <= order_bytes(standing)
    order_id = table.add_order(db, node_id, change(keys), "region") if fits else None
    outcome = ("asked", None) if fits else ("refused", "its outline is too long for a downlink")
    sent, wanted = _sent(db, node_id), _wanted(db, node_id, standing)
    for key in keys:
        if key in sent and key in wanted and sent[key]["area"] != changes[key]:
            forget_measured(db, node_id, key, wanted[key].since)
        row = (node_id, key, changes[key] or "", standing.epoch, *outcome, order_id)
        db.execute("REPLACE INTO sent_regions VALUES (?, ?, ?, ?, ?, ?, ?, 0)", row)


def _ask_for_survey(db: Connection, node_id: int, standing: Standing, rows: list[Row]) -> None:
    """Regions that have come equally far share each original. The newest pictures go first."""
    before = max((row["before"] for row in rows), key=lambda place: place or math.inf)
    keys = [row["key"] for row in rows if row["before"] == before]
    while len(keys) > 1 and len(Survey(0, 0, keys).to_bytes()) > order_bytes(standing):
        keys.pop()
    room = _RADIO_SURVEY_PIECES * standing.capacity.piece_bytes or _SURVEY_BYTES
    most = max(1, room // (_FRAME_BYTES + _READING_BYTES * len(keys)))
    order_id = table.add_order(db, node_id, Survey(before, most, keys), "region")
    query = "UPDATE sent_regions SET order_id = ? WHERE node_id = ? AND key = ?"
    db.executemany(query, [(order_id, node_id, key) for key in keys])


def _sent(db: Connection, node_id: int) -> dict[str, Row]:
    rows = db.execute("SELECT * FROM sent_regions WHERE node_id = ? ORDER BY key", (node_id,))
    return {row["key"]: row for row in rows}
