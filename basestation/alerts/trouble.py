"""What an alert is about."""

from typing import Literal, NamedTuple

TroubleKind = Literal["silent", "fall", "blocked", "moved", "electrode", "capture"]


class Trouble(NamedTuple):
    kind: TroubleKind
    detail: str
    since: float
    """When it began, as a Unix time."""
