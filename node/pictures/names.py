"""The dates in the names of files and folders, as they are written."""

import contextlib
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

_FLAGS = re.VERBOSE | re.IGNORECASE | re.ASCII
_DAY = r"""(?<!\d) (?P<year>20\d\d)
    (?: (?P<packed>\d{4}) | (?P<mark>[-_.:]) (?P<month>\d\d?) (?P=mark) (?P<day>\d\d?) )"""
_CLOCK = r"""
    (?: (?P<hour>\d\d?) (?P<gap>[-_.:]) (?P<minute>[0-5]?\d) (?P=gap) (?P<second>[0-5]?\d)
        (?:[.,]\d+)?
      | (?P<hour1>\d\d | \d(?=[-_.:h])) [-_.:h]? (?P<minute1>[0-5]\d)
        (?: [-_.:m]? (?P<second1>[0-5]\d) (?:[.,]\d+ | \d{3})? )?
      | (?P<hour2>\d\d?) [-_.:h] (?P<minute2>\d) )
    (?: \s?(?P<half>[AP]M)(?![a-z])
      | [_\ ]?(?P<utc>Z|UTC)(?![a-z])
      # Without the T, what follows a hyphen is more likely a counter.
      | (?P<offset>(?(iso)[-+]|\+) [01]\d :? (?:00|30|45)) )?"""
_DATE = re.compile(
    rf"{_DAY} (?: (?:(?P<iso>T) | \ at\  | [-_.\ ]{{0,3}}) {_CLOCK} )? (?!\d)", _FLAGS
)
# From 2011 on: lower numbers are also what `rpicam-still --datetime` writes, MMDDhhmmss.
_UNIX = re.compile(r"(?<!\d)(1[3-9]\d{8}|2\d{9})(\d{3})?(?!\d)", re.ASCII)

_MONTHS = "january february march april may june july august september october november december"
_FOLDERS = 5  # year, month, day, camera and hour
_FOLDER_DAY = re.compile(
    r"""(?<!\d) (?P<year>20\d\d) (?: [-_./] (?P<month>\d\d?) [-_./] (?P<day>\d\d?)
    | /? (?P<month1>\d\d) /? (?P<day1>\d\d) ) (?!\d)""",
    _FLAGS,
)
_PARTED_CLOCK = re.compile(
    r"(?<![\da-z]) \d\d? [-_.:h/] (?: \d\d | \d [-_.:m/] \d\d? ) (?:[-_.:m/]\d\d?)? (?!\d)"
    r"| ^\d\d? [-_.:h] \d$",
    _FLAGS,
)
_PACKED_CLOCK = re.compile(r"(?<!\d)(?:\d{6}|\d{4})(?!\d)")
_COUNTER = re.compile(r"(img|dsc|pic|image|frame|photo|gopr|rcnx|^p)[a-z]{0,2}[-_ ]?\d+$", _FLAGS)


def times_in(text: str) -> Iterator[datetime]:
    """Each date that has a time of day."""
    for match in _DATE.finditer(text):
        hour, minute, second = (_field(match, name) for name in ("hour", "minute", "second"))
        if hour is None:
            continue
        if match["half"]:
            hour = hour % 12 + 12 * (match["half"].upper() == "PM")
        offset = "Z" if match["utc"] else match["offset"] or ""
        with contextlib.suppress(ValueError):
            clock = f"{hour:02}:{minute:02}:{second or 0:02}{offset}"
            yield datetime.fromisoformat(f"{_day(match)}T{clock}")


def times_in_name(path: Path) -> Iterator[datetime]:
    yield from times_in(path.stem)
    for match in _UNIX.finditer(path.stem):
        yield datetime.fromtimestamp(int(match[1]) + int(match[2] or 0) / 1000, UTC)


def noons_in_name(path: Path) -> Iterator[datetime]:
    for match in _DATE.finditer(path.stem):
        with contextlib.suppress(ValueError):
            yield datetime.fromisoformat(f"{_day(match)}T12:00")


def split_date(path: Path) -> tuple[datetime, bool] | None:
    """A day that starts in a folder's name, and whether a time of day follows. If not, its noon."""
    folders = "/".join(map(_month_as_number, path.absolute().parent.parts[-_FOLDERS:]))
    text = f"{folders}/{path.stem}"
    for match in reversed(list(_FOLDER_DAY.finditer(text))):
        day, rest = _day(match), text[match.end() :]
        if match.start() < len(folders) and (noon := next(times_in(f"{day} 1200"), None)):
            when = next(times_in(f"{day} {_clock_in(rest, path)}"), None)
            return when or noon, bool(when)
    return None


def _clock_in(rest: str, path: Path) -> str:
    """What follows the day in a path, from its time of day on."""
    name = rest.rpartition("/")[2]
    if match := _PARTED_CLOCK.search(name) or _PARTED_CLOCK.search(rest):
        return re.sub(r"[-_./]", ":", match[0]) + match.string[match.end() :]
    match = _PACKED_CLOCK.search(name)
    return name[match.start() :] if match and not _is_counter(match[0], path) else ""


def _is_counter(digits: str, path: Path) -> bool:
    """As in IMG_1205 and 000123, or in 1205 beside 1199."""
    number = int(digits)
    if _COUNTER.search(path.stem) or (digits.startswith("00") and number % 100):
        return True
    neighbour = f"{abs(number // 100 * 100 - 1):0{len(digits)}}"
    with contextlib.suppress(OSError):
        return path.with_name(path.name.replace(digits, neighbour)).exists()
    return False


def _month_as_number(name: str) -> str:
    """For folders such as `June`, `Jun` and `06 June`."""
    word = name.lower().lstrip("0123456789-_. ")
    found = (n for n, month in enumerate(_MONTHS.split(), 1) if word in (month, month[:3]))
    return next((f"{number:02}" for number in found), name)


def _day(match: re.Match[str]) -> str:
    packed = match.groupdict().get("packed")
    month, day = (
        divmod(int(packed), 100) if packed else (_field(match, n) for n in ("month", "day"))
    )
    return f"{match['year']}-{month:02}-{day:02}"


def _field(match: re.Match[str], name: str) -> int | None:
    """From whichever of the pattern's spellings matched."""
    found = (text for key, text in match.groupdict().items() if text and key.startswith(name))
    return next(map(int, found), None)
