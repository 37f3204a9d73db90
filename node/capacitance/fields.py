"""One line of text as fields, numbers and a time, however a logger or spreadsheet wrote it."""

import csv
import datetime
import math
import re
from collections.abc import Sequence

import numpy as np

from node.errors import SparsefieldError

_FEWEST_SEPARATORS = 5
_TIME_NAME = re.compile(
    r"(?:t|time|time ?stamp|date|date_? ?time|seconds)[ _(\[]*(s|ms|us|utc)?[)\]]?", re.I
)
_SECONDS = {"ms": 1e-3, "us": 1e-6}
_COMMENT = re.compile(r"%|#(?!N/A|[A-Z/0]+[!?])")  # not a spreadsheet's #DIV/0!
_TOTAL = re.compile(r"(grand )?total|sum|mean|average|min|max", re.I)
_NOTE = re.compile(r"(?!(nan|n/?a|inf|infinity|null)$)[^\W\d]", re.I)
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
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


def split(line: str) -> list[str]:
    separator = next((s for s in ";\t|" if line.count(s) >= _FEWEST_SEPARATORS), None)
    if separator is None:
        words = line.split()
        spaced = len(words) > _FEWEST_SEPARATORS and line.count(",") <= len(words)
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


def refuse_ambiguous(fields: Sequence[str]) -> None:
    """Among whole counts such as 987, the field 1,234 may be a thousand times its face value."""
    marked = [field.strip() for field in fields if not field.strip().isdigit()]
    if 0 < len(marked) < len(fields) and all(map(_GROUPED.fullmatch, marked)):
        raise SparsefieldError(
            f"{marked[0]} may have a decimal mark or a thousands separator: "
            "save the numbers without thousands separators"
        )


def time_column(header: Sequence[str]) -> tuple[int, float] | None:
    """The column that is named as the time, and its unit in seconds."""
    for column, name in enumerate(header):
        if match := _TIME_NAME.fullmatch(name.strip()):
            return column, _SECONDS.get((match[1] or "").lower(), 1.0)
    return None


def iso_time(text: str) -> float:
    """Unix seconds of an ISO 8601 date and time, local unless it names a zone; else NaN."""
    try:
        return (
            datetime.datetime.fromisoformat(text.strip()).timestamp() if ":" in text else math.nan
        )
    except (ValueError, OverflowError):
        return math.nan
