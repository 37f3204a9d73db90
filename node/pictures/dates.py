"""When a picture file was taken."""

import contextlib
import struct
import time
import warnings
from datetime import datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

from node.pictures.names import noons_in_name, split_date, times_in, times_in_name
from node.pictures.reading import FORMATS
from node.support.clock import DAY, PHOTOGRAPHS_SINCE, SET_SINCE, SET_UNTIL, Moment

_SKEW_SECONDS = 300
_WRITING_SECONDS = 60
_TAGS = ExifTags.Base
_RECONYX = b"\x01\xf1"


class Taken(NamedTuple):
    time: float
    """Unix seconds."""
    date: str | None
    """The picture's own date, as it is written. No setting and no copying changes it."""
    modified: float

    @property
    def guessed(self) -> bool:
        return self.date is None


def picture_time(path: Path, zone: tzinfo | None = None) -> Taken:
    """From EXIF or the path, else a guess.

    A time that gives its zone comes first; others are in `zone`, or else this machine's. Times
    before 2001 or in the future are from a wrong clock, and are passed over.
    """
    modified = now = time.time()
    with contextlib.suppress(OSError):  # Reading the picture will tell of it.
        modified = path.stat().st_mtime
    latest = now + _SKEW_SECONDS if now >= SET_SINCE else SET_UNTIL

    def seconds(when: datetime) -> float | None:
        # When summer time ends, an hour comes twice.
        readings = [when.replace(tzinfo=when.tzinfo or zone, fold=fold) for fold in (0, 1)]
        nearest = min((each.timestamp() for each in readings), key=lambda t: abs(t - modified))
        return nearest if PHOTOGRAPHS_SINCE <= nearest <= latest else None

    original, edited = _in_exif(path)
    noons = list(noons_in_name(path))
    split, timed = (None if noons else split_date(path)) or (None, False)
    found = [*original, *times_in_name(path), *([split] if split and timed else []), *edited]
    for when in sorted(found, key=lambda each: each.tzinfo is None):
        if taken := seconds(when):
            return Taken(taken, when.isoformat(), modified)
    for day in noons:
        if noon := seconds(day):
            that_day = abs(modified - noon) <= DAY / 2
            return Taken(modified if that_day else noon, f"{day.date()} {path.name}", modified)
    # A folder may be named for the day on which a card was emptied into it.
    if split and (noon := seconds(split)) and not PHOTOGRAPHS_SINCE <= modified <= noon + DAY / 2:
        return Taken(noon, None, modified)
    return Taken(modified if modified <= latest else now, None, modified)


def picture_moment(taken: Taken, seen_written: bool = False) -> Moment:
    """As an age if this board's own clock has just dated it, since that clock may be wrong.

    `seen_written` says that the file was written here and now, which makes its time no guess.
    """
    now = time.time()
    moment = Moment.ago(max(0.0, now - taken.time))
    own_clock = moment.uptime >= 0 and abs(moment.clock - taken.modified) < _WRITING_SECONDS
    if own_clock and taken.time <= now + _SKEW_SECONDS:
        return moment.as_guess() if taken.guessed and not seen_written else moment
    if not taken.guessed:
        return Moment.dated(taken.time)
    possible = SET_SINCE <= now > taken.time >= PHOTOGRAPHS_SINCE
    return (Moment.dated(taken.time) if possible else Moment.ago(0)).as_guess()


def _in_exif(path: Path) -> tuple[list[datetime], list[datetime]]:
    """When it was taken, and when it was last saved."""
    if not path.is_file():  # Opening a pipe would wait for ever.
        return [], []
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as file:
            # PNG's own getexif would decode the whole picture.
            exif = Image.Image.getexif(file)
            tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    except Exception:  # Pillow raises many kinds on a damaged file.
        return [], []

    def read(tag: int, offset: int) -> list[datetime]:
        text = str(tags.get(tag, "")).strip("\0 ").replace(" ", "T")
        return list(times_in(text + str(tags.get(offset, ""))))

    original = read(_TAGS.DateTimeOriginal, _TAGS.OffsetTimeOriginal)
    original += read(_TAGS.DateTimeDigitized, _TAGS.OffsetTimeDigitized)[: not original]
    original += _in_maker_note(tags.get(_TAGS.MakerNote))
    return original, read(_TAGS.DateTime, _TAGS.OffsetTime)


def _in_maker_note(note: object) -> list[datetime]:
    """Reconyx's HyperFire trail cameras give their time nowhere else."""
    if isinstance(note, bytes) and note.startswith(_RECONYX):
        with contextlib.suppress(struct.error, ValueError):
            second, minute, hour, month, day, year = struct.unpack_from("<6H", note, 22)
            return [datetime(year, month, day, hour, minute, second)] * (2000 < year < 2100)
    return []
