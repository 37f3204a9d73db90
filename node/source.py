"""What a source of frames offers, and what it is given."""

import argparse
import dataclasses
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from node.settings import Sensing
from node.support.clock import Moment

if TYPE_CHECKING:
    from node.crop import Layout


@dataclasses.dataclass(frozen=True)
class Capture:
    packets: list[bytes]
    remember: dict[str, bytes] = dataclasses.field(default_factory=dict)
    """Written together with the frame, for `Context.recall` after a restart."""
    age: float = 0.0
    """How many seconds ago it was captured."""
    moment: Moment | None = None
    """In place of `age`."""
    fingerprint: bytes | None = None
    """As in the envelope."""
    picture: bytes | None = None
    """A `KeptPicture`, if the frame may go as a change frame in place of `packets`."""


class Context(Protocol):
    once: bool
    is_confirmed: bool
    """Whether frames go in envelopes that the station confirms."""
    stop: threading.Event
    node: str
    state: Path
    epoch: int
    spool_bytes: int
    control: Any
    """What its `Source.control` made."""

    def recall(self, key: str) -> bytes | None: ...

    def remember(self, key: str, value: bytes) -> None:
        """A note that goes with no frame. On a full disk it is not kept."""

    def sequence(self) -> int:
        """The number that the next frame will get."""

    def fit(self, sensing: Sensing) -> Sensing:
        """`sensing`, cut down to what the link can carry now. Ask before each frame."""

    def may_send_changes(self) -> bool:
        """Whether the link, and the station as far as is known, take change frames."""

    def measures_by(self, layout: "Layout") -> None:
        """Say that the next frame has another shape, crop or rule, or other regions."""

    def failed(self, reason: str, count: int = 1) -> None:
        """Report captures that were lost."""


@dataclasses.dataclass(frozen=True)
class Source:
    name: str
    """Its table in the configuration file, and its main option."""
    code: int
    """The kind of frame, in the envelope."""
    settings: str
    """Its dataclass, as `module:name`, so that listing the options does not import it."""
    add_options: Callable[[argparse.ArgumentParser], None]
    options: Callable[[argparse.Namespace], dict[str, Any]]
    """The settings that the command line gives."""
    capture: Callable[[Any, Context], Iterator[Capture]]
    control: Callable[[Any, str, Path, int, bool], Any] = lambda *_: None
    """An `errands.desk.Control`, if a station can command it.

    It is given the settings, the node's name and state folder, the spool's size and `once`.
    """
