"""The hours of the day in which a camera takes pictures."""

import dataclasses
import re
from datetime import datetime, tzinfo

from node.errors import SparsefieldError

_DAY_MINUTES = 24 * 60
_TIME = r"\s*(\d\d?)(?:[:.]([0-5]\d))?\s*"


@dataclasses.dataclass(frozen=True)
class Hours:
    start: int
    """Minutes from midnight."""
    end: int
    zone: tzinfo | None

    @classmethod
    def parse(cls, text: str, zone: tzinfo | None) -> "Hours":
        if match := re.fullmatch(f"{_TIME}[-–]{_TIME}", text):
            start, end = (60 * int(match[at]) + int(match[at + 1] or 0) for at in (1, 3))
            if start != end and start < _DAY_MINUTES >= end:
                return cls(start, end, zone)
        raise SparsefieldError(f'hours is {text!r}, but must be a span such as "06:00-20:30"')

    def include(self, time: float) -> bool:
        local = datetime.fromtimestamp(time, self.zone)
        minute = 60 * local.hour + local.minute
        if self.start < self.end:
            return self.start <= minute < self.end
        return not self.end <= minute < self.start
