"""Storing a decoded picture with its crop readings."""

import functools
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from basestation.kinds.pictures.crop import readings, regions
from basestation.kinds.pictures.crop.colour import as_seen
from basestation.kinds.pictures.crop.estimate import RegionEstimator, estimate_regions
from basestation.kinds.pictures.crop.flags import picture_flags
from basestation.kinds.pictures.crop.schema import ORIGINAL, RECONSTRUCTION
from basestation.kinds.pictures.table import Picture, is_superseded, save_picture
from basestation.store.frames import capture_time_of
from basestation.store.repeats import packets_sent
from node.crop import WHOLE
from node.packet import crop_report
from node.packets.trailer import CropReport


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
    boxes = regions.drawn_boxes(db, node_id)
    by_region |= estimate_regions(pixels, whole if row.all_shown else None, boxes)
    earlier = functools.partial(readings.details_before, db, whole_id)
    own = pixels if alone is None else alone
    seen = whole if report else as_seen(own, whole)
    flags = picture_flags(own, seen, row.detail, capture_time_of(db, row.frame_id), earlier)
    save_picture(db, row)
    readings.replace_readings(db, row.frame_id, by_region, flags)


def _reports_if_repeated(db: Connection, frame_id: int) -> list[CropReport]:
    """A picture has the regions of all its sendings."""
    sendings = packets_sent(db, frame_id)
    return [*filter(None, map(crop_report, sendings))] if len(sendings) > 1 else []
