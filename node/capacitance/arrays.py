"""Readings from NumPy files."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from node.capacitance.batching import TimedRow
from node.capacitance.following import place_key
from node.capacitance.rows import Row, RowParser
from node.errors import SparsefieldError
from node.protocol.pairs import count_in
from node.source import Context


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
