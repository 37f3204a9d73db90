"""Files that are made while they are sent."""

import io
import urllib.parse
import zipfile
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated

from fastapi import Depends, Query
from fastapi.responses import StreamingResponse

from basestation.support.spreadsheets import DecimalMark, for_excel
from basestation.web.dependencies import AnySpan, Settings

_CHUNK_BYTES = 1 << 18


def download(name: str, media_type: str, parts: Iterable[str | bytes]) -> StreamingResponse:
    saved_as = f"attachment; filename*=UTF-8''{urllib.parse.quote(name)}"
    return StreamingResponse(parts, 200, {"Content-Disposition": saved_as}, media_type)


SendTable = Callable[[str, Iterable[str], list[str] | None], StreamingResponse]
"""From its name, its rows and the nodes that it is limited to."""


def _tables(
    config: Settings,
    span: AnySpan,
    excel: Annotated[DecimalMark | None, Query(description="For Excel, with this mark")] = None,
) -> SendTable:
    def send(name: str, rows: Iterable[str], nodes: list[str] | None) -> StreamingResponse:
        lead = f"{nodes[0]}-" if nodes and len(nodes) == 1 else ""
        name = f"{lead}{name}{span.in_name(config.site.zone)}.csv"
        return download(name, "text/csv", for_excel(rows, excel))

    return send


Tables = Annotated[SendTable, Depends(_tables)]


def zipped(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, content in files:
            archive.writestr(name, content)
            if len(pipe.waiting) > _CHUNK_BYTES:
                yield pipe.take()
    yield pipe.take()


class _Pipe(io.RawIOBase):
    """It cannot seek, so zipfile writes straight on."""

    def __init__(self) -> None:
        self.waiting = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.waiting += data
        return len(data)

    def take(self) -> bytes:
        taken, self.waiting = bytes(self.waiting), bytearray()
        return taken
