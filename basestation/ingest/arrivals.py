"""What a link hands to the inbox."""

import dataclasses
import time
from collections.abc import Callable, Sequence
from sqlite3 import Connection
from typing import Any

from node.protocol.downlinks import Shard
from node.protocol.envelope import Envelope
from node.protocol.heartbeat import Heartbeat
from node.protocol.radio_notes import RegionNames
from node.protocol.replies import Reply


@dataclasses.dataclass(frozen=True)
class Unreadable:
    reason: str
    data: bytes


@dataclasses.dataclass(frozen=True)
class FrameShard:
    frame: Envelope
    """With no packets."""
    shard: Shard


@dataclasses.dataclass(frozen=True, eq=False)
class Arrival:
    node: str
    content: Envelope | Heartbeat | RegionNames | Reply | FrameShard | Unreadable
    received: float
    size: int
    settle: Callable[[Sequence["Arrival"]], None]
    """Called, for several arrivals at once, when they are on disk."""
    token: Any = None
    """For the link's own use."""
    refuse: Callable[["Arrival"], None] = lambda _: None
    """Called in place of `settle`, for a frame that refers to something that the store lacks."""
    wait_seconds: float | None = None
    """Seconds to wait for the frame's other packets, if not the station's usual time."""
    airtime: float | None = None
    """Seconds that it took on a radio."""
    lost: int | None = None
    """How many messages were lost just before it, on a link that counts them."""
    locate: Callable[[Connection, int, Envelope], Envelope] | None = None
    """Given the node's id, completes the epoch and sequence that a thin link has cut short."""
    device: tuple[str, str] | None = None
    """On a radio: its topic, and what the network calls its device."""
    known_only: bool = False
    """It may be another application's, so it is passed over unless its node is known."""
    carried: tuple[float, str] | None = None
    """The capture time and timing of a frame from a card. It is no sign of life, and no traffic."""
    came: float = dataclasses.field(default_factory=lambda: time.monotonic())
    """The moment of `received`, on a clock that never steps."""

    @property
    def is_one_way(self) -> bool:
        """Whether it is a frame that its node will not send again."""
        content = self.content.frame if isinstance(self.content, FrameShard) else self.content
        return isinstance(content, Envelope) and not content.confirm
