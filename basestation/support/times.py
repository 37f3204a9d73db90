"""Times as they are written in files and given on the command line."""

import datetime

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


def utc(seconds: float) -> str:
    return (_EPOCH + datetime.timedelta(seconds=seconds)).isoformat(timespec="milliseconds")


def date_and_time(text: str) -> float:
    """ISO 8601, in local time unless it names a zone."""
    return datetime.datetime.fromisoformat(text).timestamp()
