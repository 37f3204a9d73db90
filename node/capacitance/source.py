"""Capacitance readings from a file, standard input or a serial port."""

import argparse
import dataclasses
import math
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from node.capacitance.dates import DateOrder
from node.errors import SparsefieldError
from node.protocol.envelope import CAPACITANCE
from node.protocol.pairs import MAX_ELECTRODES, MIN_ELECTRODES, usual_counts
from node.source import Capture, Context, Source
from node.support.toml_settings import check_range

if TYPE_CHECKING:
    from node.capacitance.batching import TimedRow
    from node.capacitance.rows import RowParser


@dataclasses.dataclass(frozen=True)
class InputSettings:
    path: Path
    baud: int = 115200
    electrodes: int | None = None
    every: float | None = None
    date_order: DateOrder | None = None

    def __post_init__(self) -> None:
        check_range("baud", self.baud, 50, 12_000_000)
        check_range("electrodes", self.electrodes, MIN_ELECTRODES, MAX_ELECTRODES)
        check_range("every", self.every, 0, 10_000_000)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--capacitance", type=Path, metavar="PATH", help="a file, a serial port, or - for stdin")
    add("--baud", type=int, metavar="RATE", help="of the serial port (default 115200)")
    add("--electrodes", type=int, metavar="N", help="if the rows' length leaves it in doubt")
    add_date_order(parser)


def add_date_order(parser: argparse.ArgumentParser) -> None:
    text = "of day, month and year in the rows, if they leave it in doubt"
    parser.add_argument("--date-order", choices=get_args(DateOrder), help=text)


def options(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(args, name) for name in ("baud", "electrodes", "every", "date_order")}
    return {"path": args.capacitance, **given}


def capture(settings: InputSettings, context: Context) -> Iterator[Capture]:
    from node.capacitance.batching import Batcher
    from node.capacitance.following import place_key
    from node.capacitance.rows import RowParser
    from node.capacitance.stamps import Stamps

    name = "standard input" if settings.path.name == "-" else str(settings.path)
    batcher = Batcher(lambda reason, count: context.failed(f"{name}: {reason}", count))
    counts = usual_counts([settings.electrodes] if settings.electrodes else [])
    parser = RowParser(counts, batcher.fault, Stamps(settings.date_order))
    try:
        yield from batcher.batches(_rows(settings, parser, context))
    except SparsefieldError as error:
        raise SparsefieldError(f"{name}: {str(error).removeprefix(f'{name}: ')}") from None
    resumed = context.recall(place_key(settings.path)) is not None
    if not (batcher.rows or resumed or context.stop.is_set()):
        raise SparsefieldError(f"{name}: {batcher.first_fault or 'it holds no readings'}")


def _rows(
    settings: InputSettings, parser: "RowParser", context: Context
) -> Iterator["TimedRow | None"]:
    from node.capacitance import arrays, following, streams

    path = settings.path
    if path.name == "-" or str(path) == "/dev/stdin":
        return _live(streams.pipe_lines(sys.stdin.fileno(), context), parser)
    if path.is_fifo():
        return _live(streams.fifo_lines(path, context), parser)
    if path.is_char_device() or (not path.exists() and _may_be_unplugged(path)):
        return _live(streams.serial_lines(str(path), settings.baud, context), parser)
    if not path.is_file():
        raise SparsefieldError(f"{path}: no such file or serial port")
    if path.suffix.lower() == ".mat":
        raise SparsefieldError(f"{path}: a node does not read MAT files; save it as CSV or NPY")
    if path.suffix.lower() == ".npy":
        stored = arrays.array_file(path, parser, context)
    else:
        stored = following.Follower(path, parser, settings.date_order, context).rows()
    return _paced(stored, settings.every, context) if settings.every else stored


def _may_be_unplugged(path: Path) -> bool:
    return path.is_symlink() or path.parts[:2] == ("/", "dev")


def _live(blocks: Iterable[list[bytes]], parser: "RowParser") -> Iterator["TimedRow | None"]:
    from node.capacitance.batching import TimedRow
    from node.capacitance.stamps import is_date

    parser.live = True
    lead = 0.0
    for lines in blocks:
        rows = parser.parse_to_end(lines)
        # A row is measured before it is read, so a date in the future is the logger's mistake.
        if rows and is_date(rows[-1].stamp) and (lead := rows[-1].stamp - time.time()) > 2:
            parser.remark(f"its clock is {lead:.0f} s ahead, which is corrected", "ahead")
        for row in rows:
            yield TimedRow(row, row.stamp - max(lead, 0) if is_date(row.stamp) else math.nan, {})
        yield None


def _paced(
    rows: Iterable["TimedRow | None"], every: float, context: Context
) -> Iterator["TimedRow | None"]:
    """Play a file as if it were being measured now."""
    due = time.monotonic()
    for timed in rows:
        while timed and (wait := due - time.monotonic()) > 0:
            yield None
            if context.stop.wait(min(wait, 0.05)):
                return
        due = max(due + every, time.monotonic() - 1) if timed else due
        yield timed._replace(time=math.nan) if timed else None


CAPACITANCE_SENSOR = Source(
    "capacitance", CAPACITANCE, f"{__name__}:InputSettings", add_options, options, capture
)
