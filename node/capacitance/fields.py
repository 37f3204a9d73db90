"""One line of text as fields, numbers and a time, however a logger or spreadsheet wrote it."""

import csv
import math
import re
from collections.abc import Sequence

import numpy as np

from node.errors import SparsefieldError

_TIME_NAME = re.compile(
    r"(?:t|time|time ?stamp|date|date[_ /]?time|seconds|elapsed|epoch|unix[_ ]?(?:time)?)"
    r"[ _(\[/]*(s|sec|ms|us|µs|ns|min|h|utc|local)?[)\]]?",
    re.I,
)
_SECONDS = {"ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0}
_MARKED = re.compile(r"([^\d.,+\-\ufffd](?:.{0,15}[:=>]|[^\d.,+\-\ufffd]{0,15}))([-+]?[\d.].*)")
_COMMENT = re.compile(r"%|#(?!N/A|[A-Z/0]+[!?])")  # not a spreadsheet's #DIV/0!
_TOTAL = re.compile(r"(grand )?total|sum|mean|average|min|max", re.I)
_NOTE = re.compile(r"(?!(nan|n/?a|inf|infinity|null)$)[^\W\d]", re.I)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_NO_GROUPING = str.maketrans({"−": "-", "\xa0": "", "\u202f": "", " ": "", "'": "", "’": ""})


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def data_fields(line: str) -> list[str]:
    """Less any words at the end. A comment or a row of totals has none."""
    row = split(line)
    if is_comment(line) or any(_TOTAL.fullmatch(field.strip()) for field in row[:3]):
        return []
    while row and _NOTE.match(row[-1].strip()):
        row.pop()
    return row


def split(line: str, fewest_separators: int = 5) -> list[str]:
    separator = next((s for s in ";\t|" if line.count(s) >= fewest_separators), None)
    if separator is None:
        words = line.split()
        spaced = len(words) > fewest_separators and line.count(",") <= len(words)
        if "," not in line or (spaced and ", " not in line):
            return words
        separator = ","
    try:
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    while fields and not fields[-1].strip():
        fields.pop()
    return fields


def numbers(fields: Sequence[str]) -> np.ndarray:
    """NaN for each field that is not a number."""
    try:
        return np.array(fields, float)
    except ValueError:
        return np.array([number(field) for field in fields], float)


def number(field: str) -> float:
    text = field.translate(_NO_GROUPING)
    marks = [mark for mark in text if mark in ".,"]
    if len(marks) > 1:
        text = text.replace(marks[0], "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def split_marker(field: str) -> tuple[str, float]:
    """A field such as `$1499` or `ECT8:1499` as its marker and its number."""
    match = _MARKED.fullmatch(field.strip())
    return (match[1], number(match[2])) if match else ("", math.nan)


class Marks:
    """Among whole counts such as 987, the field 1,234 may be a thousand times its face value.

    One that can only have a decimal mark, such as 0,987, settles it for all that follow.
    """

    def __init__(self) -> None:
        self._decimal = self._counts = False
        self._doubtful = ""

    def check(self, fields: Sequence[str]) -> None:
        if self._decimal:
            return
        if "".join(fields).isdigit():
            marked, self._counts = [], True
        else:
            texts = [field.strip() for field in fields]
            marked = [t for t in texts if ("." in t or "," in t) and math.isfinite(number(t))]
            self._counts |= any(text.lstrip("-").isdigit() for text in texts)
        self._decimal = not all(map(_GROUPED.fullmatch, marked))
        self._doubtful = self._doubtful or "".join(marked[:1])
        if self._doubtful and self._counts and not self._decimal:
            doubtful, self._doubtful = self._doubtful, ""
            raise SparsefieldError(
                f"{doubtful} may have a decimal mark or a thousands separator: "
                "save the numbers without thousands separators"
            )


def time_column(header: Sequence[str]) -> tuple[int, float] | None:
    """The column that is named as the time, and its unit in seconds."""
    for column, name in enumerate(header):
        if match := _TIME_NAME.fullmatch(name.strip()):
            return column, _SECONDS.get((match[1] or "").lower(), 1.0)
    return None
