"""Measuring a camera's regions on its originals: those that took turns, and those added later."""

import itertools
from sqlite3 import Connection

from PIL import Image

from basestation.admin.importing.reader import CardFrame
from basestation.kinds.pictures.crop import remeasured
from basestation.kinds.pictures.crop.hues import Hues, hues_of
from basestation.kinds.pictures.crop.regions import drawn_places, list_regions, place_at
from basestation.kinds.pictures.crop.shapes import Place, Shape
from basestation.store.database import transaction
from basestation.store.layouts import layouts_in_time, learn_layout
from basestation.store.streams import Filed
from node.crop import FRAME, WHOLE, Box, Layout, Reading, cropped, measure
from node.crop.leaves import margin_for

Measured = dict[str, tuple[Reading, Hues]]


class Remeasuring:
    def __init__(self, db: Connection, frames: list[tuple[CardFrame, Filed]]) -> None:
        """The station learns the card's layouts, which a radio does not carry."""
        self._db = db
        self._in_full: dict[str, Layout] = {}
        with transaction(db):
            for layout, run in itertools.groupby(frames, lambda pair: pair[0].setup.layout):
                if layout:
                    learn_layout(db, next(run)[1].id, layout)
                    self._in_full[str(layout.sketch().to_table())] = layout
        owners = {row.node_id for _, row in frames}
        self._layouts = {id_: self._layouts_of(id_) for id_ in owners}
        self._drawn = {id_: self._drawn_on(id_) for id_ in owners}

    def lacking(self, frame: CardFrame, row: Filed) -> set[str]:
        done = remeasured.remeasured_keys(self._db, row.repeats or row.id)
        return self._wanted(frame, row).keys() - done

    def measure(self, image: Image.Image, frame: CardFrame, row: Filed) -> Measured:
        """By the rule that the node had then, so that a curve has no step but at its breaks."""
        leaf, measured = (frame.setup.layout or Layout()).leaf, {}
        wanted = self._wanted(frame, row)
        parts = {crop: cropped(image, crop) for crop, _ in wanted.values()}
        for key in self.lacking(frame, row):
            crop, place = wanted[key]
            if area := place.on(Shape.of(parts[crop].size, True)):
                part = parts[crop]
                hues = hues_of(part, area, margin_for(part, leaf))
                measured[key] = measure(part, area, leaf), hues
        return measured

    def save(self, row: Filed, measured: Measured) -> None:
        remeasured.save_remeasured(self._db, row.repeats or row.id, measured)
        remeasured.merge_remeasured(self._db, row.node_id, row.repeats or row.id)

    def _wanted(self, frame: CardFrame, row: Filed) -> dict[str, tuple[Box, Place]]:
        """By key: the crop that each region lies in, and its place there.

        A region of the node's lies where it did then, or else where it was first put later on.
        """
        own = frame.setup.layout or Layout(frame.setup.crop)
        drawn = self._drawn[row.node_id].items()
        wanted = {key: (own.crop, place_at(places, row.captured)) for key, places in drawn}
        later = [layout for since, layout in self._layouts[row.node_id] if since > row.captured]
        for layout in reversed([own, *later]):
            wanted |= {key: (layout.crop, Place(a, None)) for key, a in layout.regions.items()}
        return wanted | {FRAME: (own.crop, Place(WHOLE, None))}

    def _layouts_of(self, node_id: int) -> list[tuple[float, Layout]]:
        """The station has only a sketch of a mask."""
        dated = layouts_in_time(self._db, node_id)
        return [(since, self._in_full.get(str(each.to_table()), each)) for since, each in dated]

    def _drawn_on(self, node_id: int) -> dict[str, list[tuple[float, Place]]]:
        places = drawn_places(self._db, node_id)
        return {r.key: places[r.ids[0]] for r in list_regions(self._db, node_id) if r.is_drawn}
