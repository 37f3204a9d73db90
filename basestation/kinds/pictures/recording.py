"""Storing a decoded picture with its crop readings."""

import functools
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from basestation.kinds.pictures.crop import readings, regions
from basestation.kinds.pictures.crop.colour import as_seen
from basestation.kinds.pictures.crop.estimate import (
    RegionEstimator,
    estimate_regions,
)
from basestation.kinds.pictures.crop.flags import picture_flags
from basestation.kinds.pictures.crop.hues import estimate_hues
from basestation.kinds.pictures.crop.remeasured import merge_remeasured
from basestation.kinds.pictures.crop.schema import ORIGINAL, RECONSTRUCTION
from basestation.kinds.pictures.table import Picture, is_superseded, save_picture
from basestation.store.frames import capture_time_of
from basestation.store.layouts import cropped_since, layout_of
from basestation.store.repeats import packets_sent
from node.crop import WHOLE, Area, Layout
from node.packet import crop_report
from node.packets.trailer import CropReport, roster_of


class Decoded(NamedTuple):
    row: Picture
    pixels: np.ndarray
    report: CropReport | None
    alone: np.ndarray | None = None
    """The picture from this frame alone, where `pixels` may remember the colour of others."""


def record_picture(db: Connection, node_id: int, decoded: Decoded) -> None:
    """The caller holds the transaction, so a region drawn meanwhile misses no picture."""
    row, pixels, report, alone = decoded
    if is_superseded(db, row):
        return
    reports = [*_reports_if_repeated(db, row.frame_id), *filter(None, [report])]
    report = reports[-1] if reports else None
    whole = report.frame if report else RegionEstimator(pixels, None).of(WHOLE)
    whole_id = regions.region_id(db, node_id, ORIGINAL if report else RECONSTRUCTION)
    by_region = {whole_id: whole}
    for each in reports:
        for place, reading in each.regions.items():
            by_region[regions.region_id(db, node_id, ORIGINAL, each.roster, place)] = reading
    layout, captured = layout_of(db, row.sending or row.frame_id), capture_time_of(db, row.frame_id)
    leaf, places = layout.leaf if layout else None, regions.drawn_boxes(db, node_id, captured)
    drawn, hues = estimate_regions(pixels, whole if row.all_shown else None, places, leaf)
    if row.all_shown or not report:
        areas = {whole_id: WHOLE, **_own_areas(db, node_id, report, layout)}
        hues |= estimate_hues(pixels, areas, leaf)
    # Another crop has another amount of detail.
    since = cropped_since(db, node_id, captured)
    earlier = functools.partial(readings.details_before, db, whole_id, since)
    own = pixels if alone is None else alone
    seen = whole if report else as_seen(own, whole)
    flags = picture_flags(own, seen, row.detail, captured, earlier)
    save_picture(db, row)
    readings.replace_readings(db, row.frame_id, by_region | drawn, flags)
    readings.set_hues(db, row.frame_id, hues)
    merge_remeasured(db, node_id, row.frame_id)


def _own_areas(
    db: Connection, node_id: int, report: CropReport | None, layout: Layout | None
) -> dict[int, Area]:
    """Of the regions that the node has read in this frame, if it has said where they lie."""
    if not (report and layout and report.roster == roster_of(list(layout.regions))):
        return {}
    return {
        regions.region_id(db, node_id, ORIGINAL, report.roster, place): area
        for place, area in enumerate(layout.regions.values())
        if place in report.regions
    }


def _reports_if_repeated(db: Connection, frame_id: int) -> list[CropReport]:
    """A picture has the regions of all its sendings."""
    sendings = packets_sent(db, frame_id)
    return [*filter(None, map(crop_report, sendings))] if len(sendings) > 1 else []
