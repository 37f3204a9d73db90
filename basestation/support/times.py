"""Times as they are written in files and given on the command line."""

import datetime
import math
from typing import NamedTuple

from node.errors import SparsefieldError

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


class Span(NamedTuple):
    """Unix times. Both are within it."""

    since: float = -math.inf
    until: float = math.inf

    @classmethod
    def parse(cls, since: str | None, until: str | None, zone: datetime.tzinfo) -> "Span":
        """ISO 8601, in `zone` unless it names one. A date alone stands for all of that day."""

        def moment(text: str) -> datetime.datetime:
            try:
                given = datetime.datetime.fromisoformat(text)
            except ValueError:
                raise SparsefieldError(
                    f"{text!r} is no date: write one as 2026-06-01 or 2026-06-01T14:30"
                ) from None
            return given if given.tzinfo else given.replace(tzinfo=zone)

        end = moment(until) if until else None
        if end and len(until or "") <= len("2026-06-01"):
            end = datetime.datetime.combine(end, datetime.time.max, zone)
        span = cls(
            moment(since).timestamp() if since else -math.inf, end.timestamp() if end else math.inf
        )
        if span.until < span.since:
            raise SparsefieldError(f"the span ends at {until}, before it starts at {since}")
        return span

    def in_name(self, zone: datetime.tzinfo) -> str:
        """For a file's name: its local dates, with the hour if it is shorter than a day."""
        form = "%Y-%m-%dT%H%M" if self.until - self.since < 22 * 3600 else "%Y-%m-%d"
        first, last = (
            datetime.datetime.fromtimestamp(end, zone).strftime(form) if 0 < end < math.inf else ""
            for end in self
        )
        if first and last:
            return f"_{first}" if first == last else f"_{first}_to_{last}"
        return f"_from_{first}" if first else f"_to_{last}" if last else ""


ALWAYS = Span()


def utc(seconds: float) -> str:
    return (_EPOCH + datetime.timedelta(seconds=seconds)).isoformat(timespec="milliseconds")


def local(seconds: float, zone: datetime.tzinfo) -> str:
    return datetime.datetime.fromtimestamp(seconds, zone).isoformat(timespec="milliseconds")


def date_and_time(text: str) -> float:
    """ISO 8601, in local time unless it names a zone."""
    return datetime.datetime.fromisoformat(text).timestamp()
