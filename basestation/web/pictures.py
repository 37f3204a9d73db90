"""The API for a camera's pictures."""

import asyncio
import itertools
import threading
from sqlite3 import Connection

from fastapi import APIRouter, HTTPException, Request, Response

from basestation.kinds.pictures import table
from basestation.kinds.pictures.crop.flags import Flag
from basestation.kinds.pictures.crop.readings import read_curve
from basestation.kinds.pictures.crop.regions import whole_ids
from basestation.kinds.pictures.facts import PictureFacts, picture_facts
from basestation.support.picture_files import as_png
from basestation.support.sampling import evenly
from basestation.web.dependencies import AnySpan, Count, Id, NodeId, Settings, Span, Store
from basestation.web.downloads import download, zipped
from basestation.web.nodes import PNG

router = APIRouter(prefix="/api/nodes/{node}", tags=["pictures"])

_CACHED = {"Cache-Control": "private, max-age=600"}


@router.get("/pictures")
def timeline(
    node_id: NodeId, db: Store, span: Span, count: Count = 1000, dark: bool = False
) -> list[PictureFacts]:
    """By capture time, ending with the span's last. Dark ones are left out unless `dark`."""
    return picture_facts(db, node_id, _frames(db, node_id, span, count, dark))


@router.get("/pictures/{frame}.png", response_class=Response, responses=PNG)
def picture(node_id: NodeId, db: Store, frame: Id) -> Response:
    return Response(as_png(stored_file(db, node_id, frame)), 200, _CACHED, "image/png")


@router.get("/pictures/{frame}/stored", response_class=Response)
def as_stored(node_id: NodeId, db: Store, frame: Id) -> Response:
    """A PNG, or for a change frame an AVIF of about a tenth of its size."""
    file = stored_file(db, node_id, frame)
    return Response(file, 200, _CACHED, "image/png" if file[1:4] == b"PNG" else "image/avif")


def stored_file(db: Connection, node_id: int, frame: int) -> bytes:
    if file := table.file_of(db, node_id, frame):
        return file
    raise HTTPException(404, f"this node has no picture of frame {frame}")


@router.get("/pictures.zip", response_class=Response)
def all_pictures(
    node: str, node_id: NodeId, db: Store, config: Settings, span: AnySpan
) -> Response:
    """The span's pictures and their table, as `sparsefield dump` writes them."""
    name = f"{node}-pictures{span.in_name(config.site.zone)}.zip"
    return download(name, "application/zip", zipped(table.files(db, node_id, span)))


@router.get("/timelapse.mp4", response_class=Response)
async def video(
    request: Request,
    node: str,
    node_id: NodeId,
    db: Store,
    config: Settings,
    span: Span,
    asked: AnySpan,
    count: Count = 1000,
) -> Response:
    """H.264, of the pictures that are not dark."""
    gone = threading.Event()
    making = asyncio.create_task(asyncio.to_thread(_video, db, node_id, span, count, gone))
    # Nothing is sent until the end, so the server would not notice that the viewer has gone.
    while not (await asyncio.wait([making], timeout=0.2))[0]:
        if await request.is_disconnected():
            gone.set()
    return download(f"{node}{asked.in_name(config.site.zone)}.mp4", "video/mp4", [making.result()])


def _video(db: Connection, node_id: int, span: Span, count: int, gone: threading.Event) -> bytes:
    from basestation.web.video import encode_video

    if not (frames := _frames(db, node_id, span, count, dark=False)):
        raise HTTPException(404, "this node has no picture by daylight in that time")
    wanted = itertools.chain(
        frames[:1], itertools.takewhile(lambda _: not gone.is_set(), frames[1:])
    )
    files = filter(None, (table.file_of(db, node_id, frame) for frame in wanted))
    return encode_video(files, len(frames))


def _frames(db: Connection, node_id: int, span: Span, count: int, dark: bool) -> list[int]:
    curve = read_curve(db, whole_ids(db, node_id), span.since, span.until)
    wanted = curve if dark else curve[curve["flags"] & Flag.DARK == 0]
    return evenly(wanted, count)["frame_id"].tolist()
