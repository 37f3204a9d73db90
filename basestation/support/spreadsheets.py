"""Tables as spreadsheets need them."""

import csv
import functools
import io
import re
from collections.abc import Iterable, Iterator
from typing import Literal

END = csv.excel.lineterminator

DecimalMark = Literal["point", "comma"]

_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)\s*[-+=@]")
_DECIMAL = re.compile(r"-?\d+\.\d+(e-\d+)?")
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d(?:\.\d+)?)(?:Z|[-+][\d:]+)")


@functools.lru_cache(maxsize=256)
def text_cells(*texts: str) -> str:
    """Users' text as part of a row. A spreadsheet would run a cell that starts like a formula."""
    line = io.StringIO()
    guarded = [f"'{text}" if _FORMULA.match(text) else text for text in texts]
    csv.writer(line).writerow([*guarded, ""])
    return line.getvalue().removesuffix(f",{END}")


def as_typed(cell: str, mark: DecimalMark) -> str:
    """Undoes the guard of `text_cells`, and the decimal commas of `for_excel`."""
    if mark == "comma" and _DECIMAL.fullmatch(pointed := cell.replace(",", ".")):
        return pointed
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def number_cell(value: float | None, decimals: int) -> str:
    return "" if value is None or value != value else f"{value:.{decimals}f}"


def for_excel(parts: Iterable[str], mark: DecimalMark | None) -> Iterator[str]:
    """A table as it is, or as Excel reads one where decimals have that `mark`.

    It takes a file as UTF-8 only after a byte order mark, and knows no time with a zone.
    Each of the `parts` holds whole rows.
    """
    if mark is None:
        yield from parts
        return

    def plain(cell: str) -> str:
        if len(cell) > 19 and (time := _TIME.fullmatch(cell)):
            return " ".join(time.groups()).replace(".", "," if mark == "comma" else ".")
        return cell.replace(".", ",") if mark == "comma" and _DECIMAL.fullmatch(cell) else cell

    yield "\ufeff"
    for part in parts:
        rows = (map(plain, row) for row in csv.reader(io.StringIO(part, newline="")))
        csv.writer(text := io.StringIO(), delimiter=";" if mark == "comma" else ",").writerows(rows)
        yield text.getvalue()
