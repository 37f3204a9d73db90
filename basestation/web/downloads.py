"""Files that are made while they are sent."""

import io
import urllib.parse
import zipfile
from collections.abc import Iterable, Iterator

from fastapi.responses import StreamingResponse

_CHUNK_BYTES = 1 << 18


def download(name: str, media_type: str, parts: Iterable[str | bytes]) -> StreamingResponse:
    saved_as = f"attachment; filename*=UTF-8''{urllib.parse.quote(name)}"
    return StreamingResponse(parts, 200, {"Content-Disposition": saved_as}, media_type)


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
