"""Readings from a file that may still be growing, taken up where the last run left off."""

import hashlib
import json
import logging
import math
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from node.capacitance.batching import TimedRow, own_clock
from node.capacitance.rows import Row, RowParser
from node.capacitance.streams import CHUNK_BYTES, WAIT_SECONDS, LineBuffer
from node.errors import SparsefieldError
from node.protocol.pairs import count_in
from node.source import Context

log = logging.getLogger(__name__)

_FINGERPRINT_BYTES = 4096


def place_key(path: Path) -> str:
    return f"capacitance {path.resolve()}"


def text_file(path: Path, parser: RowParser, context: Context) -> Iterator[TimedRow | None]:
    """A file that is replaced or rewritten is read again from its start."""
    key = place_key(path)
    place = json.loads(context.recall(key) or b"{}")
    if place and context.once:
        log.info("%s was read before; only what is new will be sent", path)
    while not context.stop.is_set():
        try:
            with path.open("rb") as file:
                for row, when, place in _new_rows(file, place, parser, context):  # noqa: B020
                    yield TimedRow(row, when, {key: json.dumps(place).encode()}) if row else None
        except FileNotFoundError:
            if context.once:
                raise
        if context.once:
            return
        yield None
        context.stop.wait(WAIT_SECONDS)


def _new_rows(
    file: BinaryIO, place: dict, parser: RowParser, context: Context
) -> Iterator[tuple[Row | None, float, dict]]:
    """Each row, its time, and the place just after it."""
    status = os.fstat(file.fileno())
    if not place or _fingerprint(_before(file, place["offset"])) != place["mark"]:
        place = {"offset": 0, "line": 0, "header": ""}
        parser.restart()
    offset, parser.line = place["offset"], place["line"]
    parser.take_header(place["header"])
    buffer, last_stamp, before = LineBuffer(), None, _before(file, offset)
    while file.tell() < status.st_size and not context.stop.is_set():
        lines = buffer.add(file.read(min(CHUNK_BYTES, status.st_size - file.tell())))
        if context.once and file.tell() >= status.st_size and buffer.rest:
            lines.append(buffer.rest)
        first = parser.line
        rows = {row.line: row for row in parser.parse(lines)}
        if rows and last_stamp is None:
            last_stamp = _last_stamp(file, status.st_size, parser)
        for number, line in enumerate(lines, first + 1):
            offset, before = offset + len(line), (before + line)[-_FINGERPRINT_BYTES:]
            place = {
                "offset": offset,
                "line": number,
                "header": parser.header,
                "mark": _fingerprint(before),
            }
            row, when = rows.get(number), math.nan
            if row and last_stamp is not None:
                # The last row was written when the file was last changed.
                when = own_clock(row.stamp) or status.st_mtime - (last_stamp - row.stamp)
            yield row, when, place


def _before(file: BinaryIO, offset: int) -> bytes:
    file.seek(max(0, offset - _FINGERPRINT_BYTES))
    return file.read(min(offset, _FINGERPRINT_BYTES))


def _fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _last_stamp(file: BinaryIO, size: int, parser: RowParser) -> float:
    start = max(0, size - CHUNK_BYTES)
    lines = os.pread(file.fileno(), size - start, start).splitlines()[bool(start) :]
    rows = parser.peek(lines[-8:])
    return rows[-1].stamp if rows else math.nan


def array_file(path: Path, parser: RowParser, context: Context) -> Iterator[TimedRow | None]:
    key, status = place_key(path), path.stat()
    version = b"%d %d " % (status.st_size, status.st_mtime_ns)
    table = readings_in(load_array(path), list(parser.counts), path)
    noted = context.recall(key) or b""
    for index in range(int(noted[len(version) :]) if noted.startswith(version) else 0, len(table)):
        if context.stop.is_set():
            return
        values = table[index].astype(float)
        values[~(np.abs(values) < 1e30)] = np.nan
        if np.isnan(values).any():
            parser.complain(f"row {index + 1} lacks some of its values")
        yield TimedRow(Row(values), time.time(), {key: version + b"%d" % (index + 1)})


def load_array(path: Path) -> np.ndarray:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError, SyntaxError) as error:
        raise SparsefieldError(f"{path}: it is not a NumPy array of numbers: {error}") from None
    if array.dtype.kind not in "fiub":
        raise SparsefieldError(f"{path}: it holds {array.dtype}, not real numbers")
    return array


def readings_in(array: np.ndarray, counts: list[int], path: Path) -> np.ndarray:
    """[frames, readings], whichever way round the array is, less any leading columns."""
    table = np.atleast_2d(array.squeeze())
    if table.ndim == 2 and table.size:
        for likely in (counts[:6], counts):
            if table.shape[1] not in likely and len(table) in likely:
                return table.T
            if count := count_in(table.shape[1], likely):
                return table[:, -count:]
    wanted = " or ".join(map(str, counts)) if len(counts) <= 2 else "N(N−1)/2 or N(N−1)"
    raise SparsefieldError(f"{path}: its shape is {array.shape}, but a row has {wanted} columns")
