"""Between a camera's view, on which its node's regions lie, and the picture that the page shows.

They differ when a picture is sent in another shape: it is then the middle of the view.
"""

import dataclasses
import math
from sqlite3 import Connection

from basestation.kinds.pictures.crop.history import History
from basestation.kinds.pictures.crop.readings import picture_with_whole, read_curve
from basestation.kinds.pictures.crop.regions import Region, whole_ids
from basestation.kinds.pictures.crop.shapes import Place, Shape, outline_of
from basestation.kinds.pictures.orders.table import standing_of
from basestation.kinds.pictures.table import latest_shape
from basestation.support.picture_files import size_of
from node.crop import WHOLE, Area, Box, centre_box
from node.errors import SparsefieldError

Point = tuple[float, float]


@dataclasses.dataclass(frozen=True)
class Shown:
    history: History
    time: float
    picture: Shape
    view: Shape | None
    """None if the picture lacks its sides, and the node has not told of the view's shape."""

    @classmethod
    def at(cls, db: Connection, history: History, node_id: int, time: float) -> "Shown | None":
        """The picture of that capture time, or else the newest. None if there is none."""
        if not (picture := _shape_at(db, node_id, time) or latest_shape(db, node_id)):
            return None
        if picture.all_shown:
            return cls(history, time, picture, picture)
        standing = standing_of(db, node_id)
        if not (aspect := standing and standing.settings and standing.settings.get("aspect")):
            return cls(history, time, picture, None)
        then, now = history.layout_at(time).crop, history.layout_at().crop
        view = Shape(aspect * (then[2] / then[3]) / (now[2] / now[3]), True)
        return cls(history, time, picture, view)

    def known_view(self) -> Shape:
        if self.view is None:
            raise SparsefieldError(
                "these pictures lack their sides, and the node has not said how much is missing:"
                " give them a size of the same shape as the camera's view"
            )
        return self.view

    def part(self) -> Box:
        """What the picture shows of the view."""
        return centre_box(self.known_view().aspect, self.picture.aspect)

    def area_of(self, region: Region) -> Area | None:
        """On the picture if it was drawn, and otherwise on the view."""
        shape = self.picture if region.is_drawn else self.view
        return self.history.area_of(region, shape, self.time) if shape else None

    def outline_of(self, region: Region) -> list[list[Point]]:
        """That of a node's region may run beyond the picture's edges."""
        if (area := self.area_of(region)) is None:
            return []
        left, top, width, height = (
            WHOLE if region.is_drawn or self.picture.all_shown else self.part()
        )
        return [
            [(round((x - left) / width, 6), round((y - top) / height, 6)) for x, y in line]
            for line in outline_of(area)
        ]

    def on_view(self, area: Area) -> Area:
        """From a box or a polygon on the picture."""
        return Place(area, self.picture).on(self.known_view()) or area


def _shape_at(db: Connection, node_id: int, time: float) -> Shape | None:
    whole = whole_ids(db, node_id)
    frames = read_curve(db, whole, time, time)["frame_id"].tolist() if time < math.inf else []
    row = picture_with_whole(db, frames[0], whole) if frames else None
    return Shape.of(size_of(row["file"]), row["all_shown"]) if row else None
