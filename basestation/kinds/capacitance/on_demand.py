"""Tomograms of stored readings, solved again as the station solved them."""

import contextlib
from collections.abc import Iterator
from sqlite3 import Connection

import numpy as np

from basestation.ect.cleaning import WINDOW
from basestation.ect.solver import Tomograms
from basestation.kinds.capacitance.settings import CapacitanceSettings
from basestation.kinds.capacitance.stream import Stream
from basestation.kinds.capacitance.window import Window
from basestation.store.frames import read_frames, time_going_back
from basestation.store.nodes import node_id
from node.errors import PacketError
from node.protocol.batch import Batch
from node.protocol.envelope import CAPACITANCE


def solve_between(
    db: Connection, node: str, settings: CapacitanceSettings, since: float, until: float
) -> Iterator[tuple[np.ndarray, Tomograms]]:
    """For each batch, the Unix times and the tomograms of its readings between two times."""
    number = node_id(db, node)
    lead_in = time_going_back(db, number, since, WINDOW)
    stream = Stream(db, node, settings, Window())
    for frame in read_frames(db, number, CAPACITANCE, lead_in):
        if frame.captured < since:
            with contextlib.suppress(PacketError):
                stream.pass_over(frame)
            continue
        solved = stream.solve(frame)
        wanted = (solved.times >= since) & (solved.times <= until)
        if wanted.any():
            yield solved.times[wanted], solved.tomograms[wanted]
        if frame.captured > until:
            return


def count_between(db: Connection, node: str, since: float, until: float, most: int) -> int:
    """How many readings `solve_between` gives. It stops counting once past `most`."""
    count = 0
    for frame in read_frames(db, node_id(db, node), CAPACITANCE, since):
        times = frame.captured - Batch.from_bytes(frame.packets[0]).ages.astype(float)
        count += int(np.count_nonzero((times >= since) & (times <= until)))
        if frame.captured > until or count > most:
            break
    return count
