"""What a radio offers, and how it fails."""

from typing import Protocol

from node.errors import SparsefieldError


class RadioError(SparsefieldError):
    """Whatever was being sent may or may not have gone on the air."""


class NotSentError(RadioError):
    def __init__(self, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.wait = wait


class TooLongError(RadioError):
    """An empty uplink went in its place."""


class Radio(Protocol):
    listens: bool
    """Whether it hands on downlinks."""

    def rate(self) -> int | None:
        """The present data rate, or None if the radio has yet to join."""

    def is_dwell_lifted(self) -> bool:
        """Whether the network has lifted the dwell limit. Asked only in a band that has one."""

    def join(self, rate: int) -> bool:
        """Ask once."""

    def send(self, port: int, payload: bytes) -> None: ...

    def received(self) -> list[tuple[int, bytes]]:
        """The port and payload of each downlink since it was last asked."""

    def close(self) -> None: ...
