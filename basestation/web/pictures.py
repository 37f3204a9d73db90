"""The API for a camera's pictures."""

import asyncio
import itertools
import threading
from sqlite3 import Connection
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Request, Response

from basestation.kinds.pictures import table
from basestation.kinds.pictures.crop.flags import Flag
from basestation.kinds.pictures.crop.readings import read_curve
from basestation.kinds.pictures.crop.regions import whole_ids
from basestation.kinds.pictures.facts import PictureFacts, picture_facts
from basestation.support.sampling import evenly
from basestation.web.dependencies import Count, NodeId, Span, Store
from basestation.web.downloads import download, zipped
from basestation.web.nodes import PNG

router = APIRouter(prefix="/api/nodes/{node}", tags=["pictures"])


@router.get("/pictures")
def timeline(
    node_id: NodeId, db: Store, span: Span, count: Count = 1000, dark: bool = False
) -> list[PictureFacts]:
    """By capture time, ending with the span's last. Dark ones are left out unless `dark`."""
    return picture_facts(db, node_id, _frames(db, node_id, span, count, dark))


@router.get("/pictures/{frame}.png", response_class=Response, responses=PNG)
def picture(node_id: NodeId, db: Store, frame: Annotated[int, Path(ge=0, lt=2**63)]) -> Response:
    if png := table.png_of(db, node_id, frame):
        return Response(png, 200, {"Cache-Control": "private, max-age=600"}, "image/png")
    raise HTTPException(404, f"this node has no picture of frame {frame}")


@router.get("/pictures.zip", response_class=Response)
def all_pictures(node: str, node_id: NodeId, db: Store) -> Response:
    """Every picture and their table, as `sparsefield dump` writes them."""
    return download(f"{node}-pictures.zip", "application/zip", zipped(table.files(db, node_id)))


@router.get("/timelapse.mp4", response_class=Response)
async def video(
    request: Request, node: str, node_id: NodeId, db: Store, span: Span, count: Count = 1000
) -> Response:
    """H.264, of the pictures that are not dark."""
    gone = threading.Event()
    making = asyncio.create_task(asyncio.to_thread(_video, db, node_id, span, count, gone))
    # Nothing is sent until the end, so the server would not notice that the viewer has gone.
    while not (await asyncio.wait([making], timeout=0.2))[0]:
        if await request.is_disconnected():
            gone.set()
    return download(f"{node}.mp4", "video/mp4", [making.result()])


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
