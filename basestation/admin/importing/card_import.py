"""One card, from start to finish."""

from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection

from basestation.admin.dump import folder_names
from basestation.admin.importing.filling import Filling, find_frame
from basestation.admin.importing.pairing import pair_originals
from basestation.admin.importing.reader import Card, CardFrame, open_card
from basestation.admin.importing.report import score_pictures, summarise
from basestation.admin.importing.solving import solve_queued
from basestation.config import Config
from basestation.store.nodes import find_node, node_id, node_name
from basestation.store.streams import nodes_with_epoch, owner_of, streams_of
from node.errors import SparsefieldError

_REMARKS = {
    "guessed": "filled frames are dated by a guess, as the node's clock was not synchronised",
    "redated": "frames whose time was rough or a guess are now dated from the card",
    "measured": "originals are measured again, in every region",
    "damaged": "frames on the card are damaged, and are left out",
    "missing": "originals that the card lists are not in its folder",
    "unreadable": "originals are damaged, and are left out",
}


def import_card(
    db: Connection, config: Config, path: Path, name: str | None, out: Path | None
) -> Iterator[str]:
    """Yields the lines of its report. Raises at the end if some frames could not be solved."""
    faults = []
    with open_card(path) as card:
        by_node: dict[str, list[CardFrame]] = {}
        for frame in card.frames:
            by_node.setdefault(name or frame.setup.node, []).append(frame)
        for node, frames in by_node.items():
            if name is None:
                _check_name(db, card, node, frames)
            filling = Filling(db, config, card, node)
            filling.fill(frames)
            counts = filling.counts
            yield (
                f"{node}: {len(frames)} frames on the card: {counts['known']} already here,"
                f" {counts['filled']} filled, {counts['completed']} completed"
            )
            counts += pair_originals(db, config.data, card, node, frames)
            node = _kept_as(db, node, frames[-1])
            if fault := solve_queued(db, config, node):
                faults.append(f"{node}: {fault}")
            lines = [f"{counts[key]} {text}" for key, text in _REMARKS.items() if counts[key]]
            folder = out / folder_names(db).get(node, node) if out else None
            lines += summarise(score_pictures(db, node_id(db, node), folder))
            yield from (f"  {line}" for line in lines)
    if faults:
        raise SparsefieldError("; ".join(faults) + ". Import again for the whole report")


def _kept_as(db: Connection, node: str, frame: CardFrame) -> str:
    """The card may be a twin's."""
    streams = streams_of(db, node_id(db, node), frame.epoch)
    return node_name(db, owner_of(db, streams[0])) if streams else node


def _check_name(db: Connection, card: Card, node: str, frames: list[CardFrame]) -> None:
    """Over a radio, the station may know a node by another name than its own."""
    if find_node(db, node) is not None:
        return
    for epoch in {frame.epoch for frame in frames}:
        for other in (node_name(db, id_) for id_ in nodes_with_epoch(db, epoch)):
            if any(find_frame(db, other, frame, card.packets(frame)) for frame in frames):
                raise SparsefieldError(
                    f"the card is {node}'s, but its frames came here as {other}'s:"
                    f" give --node {other}, or --node {node} to keep them apart"
                )
