"""What the station needs to know about a kind of frame."""

import dataclasses
from collections.abc import Callable, Hashable
from pathlib import Path
from sqlite3 import Connection
from typing import Any, Protocol

from basestation.store.frames import Frame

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
    dump: Callable[[Connection, int, Path], int]
    """Writes a node's results into a folder, and returns how many."""
    latest_png: Callable[[Connection, int], bytes | None]
    redate: Callable[[Connection, int, float], None]
    """Brings a frame's results in line with its new capture time."""
    forget: Callable[[Connection, int], None]
    """Deletes a frame's results."""
    likeness: Callable[[bytes], str | None] = lambda _: None
    """From any of its packets, what is the same in each sending of a capture, if that is known."""
    judged: bool = False
    """Whether the alerts look at each frame."""
    batch: int = 16
    previews: bool = False
