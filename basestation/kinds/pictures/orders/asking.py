"""Asking a camera for something. The commands, the API and the station's own jobs all do it so."""

from collections.abc import Mapping, Sequence
from sqlite3 import Connection, Row
from typing import Any

from basestation.kinds.pictures.orders import table
from basestation.kinds.pictures.settings import CLOSE_UP_BYTES
from basestation.kinds.pictures.table import latest
from basestation.store.database import transaction
from basestation.store.nodes import node_name
from basestation.support.picture_files import size_of
from node.crop import WHOLE, Box, check_box
from node.errors import SparsefieldError
from node.protocol import remote_keys
from node.protocol.orders import Change, CloseUp
from node.protocol.radio_tags import EPOCHS
from node.protocol.replies import MOST_PIECES, PHOTOGRAPH_OVERHEAD, Standing
from node.support.toml_settings import check_range

_USUAL_BYTES, _USUAL_RADIO_BYTES = 20_000, 2000
_MOST_CHANGE_BYTES = 60_000
_FAST_PIECE_BYTES = 120
_FAST_DOWNLINK_BYTES, _SLOW_DOWNLINK_BYTES = 115, 51
_AROUND_AN_ORDER = 16  # a downlink's head, and an instruction that awaits two other results


def downlink_bytes(standing: Standing) -> int:
    """What every region's network carries to a radio of that speed."""
    is_fast = standing.capacity.piece_bytes >= _FAST_PIECE_BYTES
    return _FAST_DOWNLINK_BYTES if is_fast else _SLOW_DOWNLINK_BYTES


def order_bytes(standing: Standing) -> int:
    """The most that an order's body may take."""
    on_radio = standing.capacity.piece_bytes
    return downlink_bytes(standing) - _AROUND_AN_ORDER if on_radio else _MOST_CHANGE_BYTES


def willing(db: Connection, node_id: int) -> Standing:
    """Raises unless the node takes commands."""
    standing, name = table.standing_of(db, node_id), node_name(db, node_id)
    if standing is None:
        raise SparsefieldError(
            f"{name} has not said that it takes commands. That needs a camera of this release,"
            " on a link with a way back, which has been heard since the station was upgraded"
        )
    if standing.is_off:
        raise SparsefieldError(f"{name} takes no commands: its file has camera.remote = false")
    return standing


def ask_for_settings(
    db: Connection, node_ids: Sequence[int], values: Mapping[str, Any], cause: table.Cause = "user"
) -> list[int]:
    """Of all these nodes or of none. Returns an order's id for each."""
    if not values:
        raise SparsefieldError("give at least one setting")
    for key, value in values.items():
        remote_keys.read_value(key, value)
    change = Change(dict(values))
    with transaction(db):
        for node_id in node_ids:
            if len(change.to_bytes()) > (room := order_bytes(willing(db, node_id))):
                raise SparsefieldError(
                    f"these settings take {len(change.to_bytes())} bytes, and a command to"
                    f" {node_name(db, node_id)} holds {room}: set fewer at once"
                )
        return [table.add_order(db, node_id, change, cause) for node_id in node_ids]


def most_close_up_bytes(standing: Standing) -> int:
    piece_bytes = standing.capacity.piece_bytes
    return MOST_PIECES * piece_bytes - PHOTOGRAPH_OVERHEAD if piece_bytes else CLOSE_UP_BYTES[1]


def close_up_bytes(standing: Standing, asked: int | None) -> int:
    """By default, what suits the link."""
    check_range("bytes", asked, CLOSE_UP_BYTES[0], most_close_up_bytes(standing))
    return asked or (_USUAL_RADIO_BYTES if standing.capacity.piece_bytes else _USUAL_BYTES)


def ask_for_close_up(
    db: Connection,
    node_id: int,
    at: float | None = None,
    box: Box = WHOLE,
    most_bytes: int | None = None,
    cause: table.Cause = "user",
    alert: int | None = None,
) -> int:
    """Of the picture nearest to `at`, or the newest. `box` is on that picture as it is shown.

    The whole of it stands for all of the camera's view, though the picture may lack its sides.
    """
    check_box("box", box)
    with transaction(db):
        most_bytes = close_up_bytes(willing(db, node_id), most_bytes)
        frame = _nearest_picture(db, node_id, at)
        width, height = size_of(frame["file"])
        aspect = 0 if frame["all_shown"] or tuple(box) == WHOLE else width / height
        wish = CloseUp(frame["epoch"] % EPOCHS, frame["sequence"] % 2**32, box, aspect, most_bytes)
        return table.add_order(db, node_id, wish, cause, frame["id"], alert)


def _nearest_picture(db: Connection, node_id: int, at: float | None) -> Row:
    if (newest := latest(db, node_id)) is None:
        raise SparsefieldError(f"{node_name(db, node_id)} has no picture yet")
    at = newest["captured"] if at is None else at
    query = """SELECT f.id, captured, epoch, sequence, all_shown, file FROM frames f
        CROSS JOIN pictures ON frame_id = f.id CROSS JOIN streams s ON s.id = stream_id
        WHERE f.node_id = ? AND captured {} ? ORDER BY captured {} LIMIT 1"""
    sides = (query.format("<=", "DESC"), query.format(">", "ASC"))
    found = [row for side in sides for row in db.execute(side, (node_id, at))]
    return min(found, key=lambda row: abs(row["captured"] - at))
