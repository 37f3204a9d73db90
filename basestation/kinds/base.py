"""What the station needs to know about a kind of frame."""

import dataclasses
from collections.abc import Callable, Hashable
from pathlib import Path
from sqlite3 import Connection
from typing import Any, Protocol

from basestation.store.eras import Correction
from basestation.store.frames import Frame
from basestation.support.times import Span
from node.protocol.answers import Takes
from node.protocol.envelope import Envelope

__all__ = ["Frame", "FrameSolver", "Job", "Kind", "Place", "Solved"]


@dataclasses.dataclass(frozen=True)
class Place:
    """Where a packet belongs. All packets of one frame have the same `count` and `label`."""

    index: int = 0
    count: int = 1
    label: Hashable = None

    def is_with(self, other: "Place") -> bool:
        return (self.count, self.label) == (other.count, other.label)


@dataclasses.dataclass(frozen=True)
class Job:
    node: str
    node_id: int
    frames: list[Frame]
    """In capture order."""
    memory: bytes | None
    """What the job of the frames before these left."""
    settings: Any
    preview: bool = False
    """The frame neither gets nor leaves a memory, and will come again in its turn."""


@dataclasses.dataclass(frozen=True)
class Solved:
    save: Callable[[Connection], None]
    """Runs in the transaction that stores `memory` and marks the frames solved."""
    memory: bytes | None = None


class FrameSolver(Protocol):
    def solve(self, db: Connection, job: Job) -> Solved:
        """Only reads `db`. `PacketError` fails the frame; `SparsefieldError` makes it wait."""


@dataclasses.dataclass(frozen=True)
class Kind:
    name: str
    """Its table in the configuration file."""
    code: int
    """Its number in the envelope."""
    settings: type
    migrations: tuple[str, ...]
    """SQL scripts. Add to the end; never change one that has been released."""
    check: Callable[[bytes], Place]
    """Raises `PacketError` for a packet that is to be set aside."""
    solver: Callable[[], FrameSolver]
    """Called once in each worker."""
    dump: Callable[[Connection, int, Path, Span], int]
    """Writes a node's results of a span into a folder, and returns how many."""
    latest_png: Callable[[Connection, int], bytes | None]
    redate: Callable[[Connection, int, float], None]
    """Brings a frame's results in line with its new capture time."""
    forget: Callable[[Connection, int], None]
    """Deletes a frame's results."""
    likeness: Callable[[list[bytes]], str | None] = lambda _: None
    """From its packets, what is the same in each sending of a capture, if that is known."""
    measured_again: Callable[[list[bytes], list[bytes]], bool] = lambda _held, _new: False
    """Whether two frames' packets can be of one capture, sent in two ways."""
    cannot_solve: Callable[[Connection, int | None, Envelope], bool] = lambda *_: False
    """Given its stream, if it has one: whether a frame depends on something that is not stored."""
    clashes: Callable[[Connection, int, Envelope], bool] = lambda *_: False
    """Whether a stream still needs another, deleted frame that had this one's number."""
    after_deletion: Callable[[Connection], None] = lambda _: None
    """Drops what only deleted frames needed."""
    takes: Callable[[Any], Takes] = lambda _: Takes(0)
    """What a node with these settings is told that it may send."""
    after_wrong_clock: Callable[[Connection, Correction], None] = lambda *_: None
    """Corrects what the kind itself has dated by the station's clock."""
    judged: bool = False
    """Whether the alerts look at each frame."""
    batch: int = 16
    previews: bool = False
