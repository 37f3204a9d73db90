"""A camera's record, with all that has happened to it: what every curve and table is read from."""

import dataclasses
import functools
import itertools
import math
from sqlite3 import Connection

import numpy as np

from basestation.kinds.pictures.crop import curves
from basestation.kinds.pictures.crop.curves import Day
from basestation.kinds.pictures.crop.doubt import doubt_of_curve
from basestation.kinds.pictures.crop.flags import Flag
from basestation.kinds.pictures.crop.hues import Hues
from basestation.kinds.pictures.crop.readings import between, read_curve, usable
from basestation.kinds.pictures.crop.regions import Region, drawn_places, list_regions, place_at
from basestation.kinds.pictures.crop.shapes import Place, Shape
from basestation.store.events import Event, list_events
from basestation.store.label_history import LabelHistory
from basestation.store.labels import SCALE, SiteLabels, scale_of
from basestation.store.layouts import layouts_in_time
from node.crop import FRAME, WHOLE, Area, Layout
from node.crop.areas import share_of
from node.support.clock import DAY

_share_of = functools.lru_cache(maxsize=256)(share_of)


class History:
    def __init__(self, db: Connection, node_id: int) -> None:
        self._db, self._node_id = db, node_id
        self.regions = list_regions(db, node_id)
        self._layouts, self._places = layouts_in_time(db, node_id), drawn_places(db, node_id)
        self._events = list_events(db, node_id)

    def layout_at(self, time: float = math.inf) -> Layout:
        """The first that is known stands for the time before it too."""
        known = [each for since, each in self._layouts if since <= time]
        return known[-1] if known else self._layouts[0][1] if self._layouts else Layout()

    def place_of(self, drawn: Region, time: float) -> Place:
        return place_at(self._places[drawn.ids[0]], time)

    def area_of(self, region: Region, shape: Shape, time: float = math.inf) -> Area | None:
        """On a picture of that shape and time, if that is known."""
        if region.is_drawn:
            return self.place_of(region, time).on(shape)
        area = WHOLE if region.key == FRAME else self.layout_at(time).regions.get(region.key)
        drawn = next((r for r in self.regions if r.is_drawn and r.key == region.key), None)
        if area is None and drawn:
            return self.area_of(drawn, shape, time)
        return area if shape.all_shown else None

    def events(self, region: Region | None = None) -> list[Event]:
        """In order of time: those of the whole camera, and those of that region."""
        found = list(self._events)
        areas: dict[str, Area] = {}
        for (_, old), (since, new) in itertools.pairwise(self._layouts):
            areas |= old.regions
            if old.crop != new.crop:
                found.append(Event("break", since, "the crop was changed"))
            elif old.leaf != new.leaf:
                found.append(Event("break", since, "what counts as leaf was changed"))
            elif region and not region.is_drawn and _has_moved(region.key, areas, new.regions):
                found.append(Event("break", since, f"{region.name} was moved"))
        for drawn in self.regions:
            if region and drawn.is_drawn and drawn.key == region.key:
                moves = [until for until, _ in self._places[drawn.ids[0]][:-1]]
                found += [Event("break", until, f"{region.name} was moved") for until in moves]
        return sorted(found, key=lambda event: event.time)

    def last_break(self, region: Region, until: float) -> float:
        return max((t for t in curves.breaks_in(self.events(region)) if t <= until), default=0.0)

    def curve(
        self, region: Region, since: float = -math.inf, until: float = math.inf
    ) -> np.ndarray:
        return self.flagged(read_curve(self._db, region.ids, since, until))

    def doubt(
        self, drawn: Region, exact: Region | None, since: float, until: float
    ) -> float | None:
        """Of the cover in those estimates that `exact` does not replace. None if there are none."""
        curve = self.curve(drawn, since, until)
        replaced = self.curve(exact, since, until)["frame_id"] if exact else np.empty(0)
        left = curve[(curve["flags"] == 0) & ~np.isin(curve["frame_id"], replaced)]
        return doubt_of_curve(self._db, self._node_id, left, functools.partial(self.area_of, drawn))

    def doubt_of_day(self, drawn: Region, readings: np.ndarray) -> float | None:
        """From the middle one of those that are usable."""
        counted = usable(readings)
        middle = counted[len(counted) // 2 :][:1]
        return doubt_of_curve(
            self._db, self._node_id, middle, functools.partial(self.area_of, drawn)
        )

    def latest_curves(self, since: float, until: float) -> list[tuple[Region, np.ndarray]]:
        """One for each key. Of a region that is read in two ways, that with the most readings."""
        read = [(region, self.curve(region, since, until)) for region in self.regions]
        ranked = sorted(read, key=lambda each: (len(each[1]), not each[0].is_drawn))
        return list(
            ({r.key: (r, c) for r, c in read} | {r.key: (r, c) for r, c in ranked}).values()
        )

    def flagged(self, curve: np.ndarray) -> np.ndarray:
        """The curve itself, with a flag on what the user has left out."""
        for event in self._events:
            if event.until is not None:
                first, end = curve["captured"].searchsorted([event.time, event.until])
                curve["flags"][first:end] |= np.uint8(Flag.LEFT_OUT)
        return curve

    def span(
        self,
        region: Region,
        site: SiteLabels,
        labels: LabelHistory,
        since: float = -math.inf,
        until: float = math.inf,
        exact: Region | None = None,
    ) -> tuple[list[Day], np.ndarray]:
        """The days and readings between two times. The days are the same as in any longer span.

        Where `exact` has a reading, it takes the place of the region's own.
        """
        margin = (curves.GROWTH_DAYS + 2) * DAY
        curve = self.curve(region, since - margin, until + margin)
        if exact:
            better = self.curve(exact, since - margin, until + margin)
            _, own, theirs = np.intersect1d(curve["frame_id"], better["frame_id"], False, True)
            for hue in Hues._fields:  # A node sends none.
                known = better[hue][theirs]
                better[hue][theirs] = np.where(np.isnan(known), curve[hue][own], known)
            curve = np.concatenate([better, curve[~np.isin(curve["frame_id"], better["frame_id"])]])
            curve = curve[np.lexsort((curve["frame_id"], curve["captured"]))]
        if not len(within := between(curve, since, until)):
            return [], within
        first, last = (curves.local_date(time, site.zone) for time in within["captured"][[0, -1]])
        days = curves.summarise(curve, site.zone, self.events(region), site.location)
        return [self._with_area(d, region, labels) for d in days if first <= d.date <= last], within

    def _with_area(self, day: Day, region: Region, labels: LabelHistory) -> Day:
        view = scale_of(labels.of(region.key, day.time).get(SCALE))
        if view is None or day.cover_percent is None:
            return day
        drawn_on = self.place_of(region, day.time).drawn_on if region.is_drawn else None
        # What share of the view a picture without its sides shows is not known.
        shape = drawn_on or Shape(1, True)
        if not shape.all_shown or (area := self.area_of(region, shape, day.time)) is None:
            return day
        ground = view * _share_of(self.layout_at(day.time).crop) * _share_of(area)
        return dataclasses.replace(day, canopy_cm2=ground * day.cover_percent / 100)


def _has_moved(key: str, old: dict[str, Area], new: dict[str, Area]) -> bool:
    return key in old and key in new and old[key] != new[key]
