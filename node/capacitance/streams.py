"""Live inputs. Each yields the lines that have come, or none after a short wait."""

import logging
import os
import select
from collections.abc import Iterator
from pathlib import Path

from node.capacitance.rows import MAX_LINE_BYTES
from node.errors import SparsefieldError
from node.source import Context

log = logging.getLogger(__name__)

WAIT_SECONDS = 0.05
CHUNK_BYTES = 1 << 17
_RETRY_SECONDS = 1.0


class LineBuffer:
    def __init__(self) -> None:
        self.rest = b""

    def add(self, data: bytes) -> list[bytes]:
        """Whole lines with their ends. One that is too long is cut, and fails as a row."""
        lines = (self.rest + data).splitlines(keepends=True)
        whole = not lines or lines[-1].endswith((b"\n", b"\r"))
        self.rest = b"" if whole else lines.pop()[:MAX_LINE_BYTES]
        return lines


def pipe_lines(descriptor: int, context: Context) -> Iterator[list[bytes]]:
    buffer = LineBuffer()
    while not context.stop.is_set():
        if not select.select([descriptor], [], [], WAIT_SECONDS)[0]:
            yield []
        elif data := os.read(descriptor, CHUNK_BYTES):
            yield buffer.add(data)
        else:
            yield [buffer.rest]
            return


def fifo_lines(path: Path, context: Context) -> Iterator[list[bytes]]:
    """Holding the writing end too keeps a named pipe open from one writer to the next."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK if context.once else os.O_RDWR)
    try:
        yield from pipe_lines(descriptor, context)
    finally:
        os.close(descriptor)


def serial_lines(port: str, baud: int, context: Context) -> Iterator[list[bytes]]:
    """Opens the port again whenever it goes, as a USB adapter does when it is unplugged.

    With --once, that is the end of the input instead.
    """
    import serial

    opened = reported = False
    while not context.stop.is_set():
        try:
            with serial.Serial(port, baud, timeout=WAIT_SECONDS, exclusive=True) as link:
                log.info("reading %s at %d baud", port, baud)
                opened, reported, buffer = True, False, LineBuffer()
                # What comes before the first pause or line end is the tail of a line.
                mid_line = True
                while not context.stop.is_set():
                    data = link.read(max(1, link.in_waiting))
                    lines = buffer.add(data)
                    yield lines[mid_line:]
                    mid_line = mid_line and bool(data) and not lines
        except ValueError as error:
            raise SparsefieldError(f"{port}: {error}") from None
        except OSError as error:
            if context.once:
                if opened:
                    return
                raise SparsefieldError(f"{port}: {error}") from None
            if not reported:
                context.failed(f"{port}: {error}; trying again every second")
            reported = True
            yield []
            context.stop.wait(_RETRY_SECONDS)
