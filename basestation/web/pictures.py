"""The API for a camera's pictures."""

from sqlite3 import Connection
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Response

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
def video(node: str, node_id: NodeId, db: Store, span: Span, count: Count = 1000) -> Response:
    """H.264, of the pictures that are not dark."""
    from basestation.web.video import encode_video

    if not (frames := _frames(db, node_id, span, count, dark=False)):
        raise HTTPException(404, "this node has no picture by daylight in that time")
    pngs = filter(None, (table.png_of(db, node_id, frame) for frame in frames))
    return download(f"{node}.mp4", "video/mp4", [encode_video(pngs, len(frames))])


def _frames(db: Connection, node_id: int, span: Span, count: int, dark: bool) -> list[int]:
    curve = read_curve(db, whole_ids(db, node_id), span.since, span.until)
    wanted = curve if dark else curve[curve["flags"] & Flag.DARK == 0]
    return evenly(wanted, count)["frame_id"].tolist()
