"""The API for what counts as canopy: showing it, and teaching a camera."""

import base64
import dataclasses
import io
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Body, Response
from PIL import Image, ImageDraw

from basestation.kinds.pictures.crop.teaching import Marks, teach
from basestation.store.layouts import leaf_of
from basestation.support.picture_files import pixels_of
from basestation.web.dependencies import Id, NodeId, Store
from basestation.web.nodes import PNG
from basestation.web.pictures import stored_file
from node.crop.leaves import Taught, margin_for

router = APIRouter(prefix="/api/nodes/{node}", tags=["canopy"])

_MOST_PICTURES, _MOST_STROKES, _MOST_POINTS = 50, 500, 2000
_BRUSH = 0.008  # of the picture's width
_LEAST_BRUSH = 2  # pixels, or a stroke on a small picture would mark too few to learn from

Share = Annotated[float, Body(ge=0, le=1)]
Stroke = Annotated[list[tuple[Share, Share]], Body(min_length=1, max_length=_MOST_POINTS)]
Strokes = Annotated[list[Stroke], Body(max_length=_MOST_STROKES)]


@dataclasses.dataclass(frozen=True)
class MarkedPicture:
    frame: Annotated[int, Body(ge=0, lt=2**63)]
    leaf: Strokes
    other: Strokes


@dataclasses.dataclass(frozen=True)
class Lesson:
    leaf: Taught
    """For the node's setting `camera.leaf`."""
    mask: str
    """A data address of the canopy that it finds in the picture `shown`."""


@router.get("/pictures/{frame}/canopy.png", response_class=Response, responses=PNG)
def canopy(node_id: NodeId, db: Store, frame: Id) -> Response:
    """Clear but for what the camera's rule of that time counts as canopy in the reconstruction."""
    png = _mask(pixels_of(stored_file(db, node_id, frame)), leaf_of(db, frame))
    return Response(png, 200, {"Cache-Control": "private, max-age=600"}, "image/png")


@router.post("/lessons")
def lesson(
    node_id: NodeId,
    db: Store,
    marks: Annotated[list[MarkedPicture], Body(min_length=1, max_length=_MOST_PICTURES)],
    shown: Annotated[int, Body(ge=0, lt=2**63)],
) -> Lesson:
    """Fits a rule to strokes through points on some pictures. Nothing is stored or sent."""
    marked = []
    for each in marks:
        picture = pixels_of(stored_file(db, node_id, each.frame))
        marked.append(Marks(picture, _painted(picture, each.leaf), _painted(picture, each.other)))
    leaf = teach(marked)
    png = _mask(pixels_of(stored_file(db, node_id, shown)), leaf)
    return Lesson(leaf, f"data:image/png;base64,{base64.b64encode(png).decode()}")


def _painted(picture: np.ndarray, strokes: list[list[tuple[float, float]]]) -> np.ndarray:
    height, width = picture.shape[:2]
    draw = ImageDraw.Draw(mask := Image.new("1", (width, height)))
    brush = max(_BRUSH * width, _LEAST_BRUSH)
    for stroke in strokes:
        points = [(x * width, y * height) for x, y in stroke]
        draw.line(points, 1, round(brush))
        draw.circle(points[0], brush / 2, 1)
    return np.asarray(mask)


def _mask(picture: np.ndarray, leaf: Taught | None) -> bytes:
    is_canopy = margin_for(Image.fromarray(picture), leaf)(picture) > 0
    mask, file = Image.fromarray(is_canopy.astype(np.uint8)), io.BytesIO()
    mask.putpalette([0, 0, 0, 255, 0, 255])
    mask.save(file, "PNG", transparency=0, bits=1)
    return file.getvalue()
