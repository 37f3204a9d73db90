"""When a picture file was taken."""

import contextlib
import re
import time
import warnings
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Literal, NamedTuple

from PIL import ExifTags, Image

from node.pictures import FORMATS
from node.support.clock import PHOTOGRAPHS_SINCE, SET_SINCE, SET_UNTIL, Moment

_SKEW_SECONDS = 300
_WRITING_SECONDS = 60

_DATE = re.compile(
    r"""(?<!\d) (?P<year>20\d\d) (?P<mark>[-_.:]?) (?P<month>\d\d) (?P=mark) (?P<day>\d\d)
    (?: (?:(?P<iso>T) | \ at\  | [-_.\ ]{0,3})
        (?P<hour>\d\d | \d(?=[.:])) [-_.:h]? (?P<minute>[0-5]\d)
        (?: [-_.:m]? (?P<second>[0-5]\d) (?:[.,]\d+ | \d{3})? )?
        (?: \s?(?P<half>[AP]M)(?![a-z])
          | [_\ ]?(?P<utc>Z|UTC)(?![a-z])
          # Without the T, what follows a hyphen is more likely a counter.
          | (?P<offset>(?(iso)[-+]|\+) [01]\d :? (?:00|30|45)) )?
    )? (?!\d)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# From 2011 on: lower numbers are also what `rpicam-still --datetime` writes, MMDDhhmmss.
_UNIX = re.compile(r"(?<!\d)(1[3-9]\d{8}|2\d{9})(\d{3})?(?!\d)", re.ASCII)
_TAGS = ExifTags.Base


class Taken(NamedTuple):
    time: float
    """Unix seconds."""
    basis: Literal["exif", "name", "modified"]


def picture_time(path: Path, zone: tzinfo | None = None) -> Taken:
    """From EXIF or the name, else the modification time. Raises `OSError` if there is no file.

    A time that gives its zone comes first; others are in `zone`, or else this machine's. Times
    before 2001 or in the future are from a wrong clock, and are passed over.
    """
    now, modified = time.time(), path.stat().st_mtime
    latest = now + _SKEW_SECONDS if now >= SET_SINCE else SET_UNTIL
    original, edited = _in_exif(path)
    found: list[tuple[datetime, Literal["exif", "name"]]] = [(when, "exif") for when in original]
    found += [(when, "name") for when in _in_name(path.stem)]
    found += [(when, "exif") for when in edited]
    found.sort(key=lambda each: each[0].tzinfo is None)
    for when, basis in found:
        # When summer time ends, an hour comes twice.
        readings = [when.replace(tzinfo=when.tzinfo or zone, fold=fold) for fold in (0, 1)]
        seconds = min((each.timestamp() for each in readings), key=lambda t: abs(t - modified))
        if PHOTOGRAPHS_SINCE <= seconds <= latest:
            return Taken(seconds, basis)
    for day in _dates(path.stem, timed=False):
        noon = day.replace(tzinfo=zone).timestamp()
        if abs(modified - noon) > 12 * 3600 and PHOTOGRAPHS_SINCE <= noon <= latest:
            return Taken(noon, "name")
    return Taken(modified if modified <= latest else now, "modified")


def picture_moment(path: Path, zone: tzinfo | None = None) -> Moment:
    """As an age if this board's own clock has just dated it, since that clock may be wrong."""
    taken = picture_time(path, zone)
    moment = Moment.ago(max(0.0, time.time() - taken.time))
    own_clock = moment.uptime >= 0 and abs(moment.clock - path.stat().st_mtime) < _WRITING_SECONDS
    if own_clock and taken.time <= time.time() + _SKEW_SECONDS:
        return moment
    if taken.basis == "modified" and not SET_SINCE <= time.time() > taken.time >= PHOTOGRAPHS_SINCE:
        return Moment.ago(0)
    return Moment.dated(taken.time)


def _in_exif(path: Path) -> tuple[list[datetime], list[datetime]]:
    """When it was taken, and when it was last saved."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as file:
            # PNG's own getexif would decode the whole picture.
            exif = Image.Image.getexif(file)
            tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    except Exception:  # Pillow raises many kinds on a damaged file.
        return [], []

    def read(tag: int, offset: int) -> list[datetime]:
        text = str(tags.get(tag, "")).strip("\0 ").replace(" ", "T")
        return list(_dates(text + str(tags.get(offset, "")), timed=True))

    original = read(_TAGS.DateTimeOriginal, _TAGS.OffsetTimeOriginal)
    return original, read(_TAGS.DateTime, _TAGS.OffsetTime)


def _in_name(name: str) -> Iterator[datetime]:
    yield from _dates(name, timed=True)
    for match in _UNIX.finditer(name):
        yield datetime.fromtimestamp(int(match[1]) + int(match[2] or 0) / 1000, UTC)


def _dates(text: str, timed: bool) -> Iterator[datetime]:
    """Those with a time of day, or else the noon of each."""
    for match in _DATE.finditer(text):
        day = f"{match['year']}-{match['month']}-{match['day']}"
        with contextlib.suppress(ValueError):
            if not timed:
                yield datetime.fromisoformat(f"{day}T12:00")
            elif match["hour"]:
                hour = int(match["hour"])
                if match["half"]:
                    hour = hour % 12 + 12 * (match["half"].upper() == "PM")
                clock = f"{hour:02}:{match['minute']}:{match['second'] or '00'}"
                offset = "Z" if match["utc"] else match["offset"] or ""
                yield datetime.fromisoformat(f"{day}T{clock}{offset}")
