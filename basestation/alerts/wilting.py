"""Whether a region has lost its canopy, at once or slowly.

Such a trouble lasts until the cover is back, since a dead plant does not become the usual thing.
"""

import itertools

import numpy as np

from basestation.alerts.camera import is_dim, recent_frames
from basestation.kinds.pictures.crop.regions import Region
from basestation.store.alerts import Trouble
from node.crop import FRAME
from node.support.clock import DAY

_LEAST_POINTS = 5.0
# A region's cover can halve when a plant beside it is turned, or the light changes.
_FALLEN, _LOW_PERCENTILE, _BEFORE_SECONDS, _BEFORE_FRAMES = 0.25, 20, 2 * DAY, 6
_SAME_HOUR_SECONDS = 5400
_DECLINED, _HIGH_SHARE, DECLINE_SECONDS = 0.75, 0.75, 14 * DAY
_STEADY_DAYS, _STEADY_DECLINED, _LARGEST_STEP = 4, 0.6, 0.5
_RECOVERED, _CLEARING_FRAMES = 0.8, 3


def judge_region(
    region: Region, curve: np.ndarray, whole: np.ndarray, present: Trouble | None, dismissed: bool
) -> Trouble | None:
    """`curve` has the region's usable frames since its last break, and `whole` the picture's."""
    found = _fall(region, curve, whole) or _decline(region, curve)
    if present is None or len(curve) < _CLEARING_FRAMES:
        return present or found
    is_back = (curve["cover"][-_CLEARING_FRAMES:] > _RECOVERED * present.level).all()
    return None if not found and (is_back or dismissed) else present


def _fall(region: Region, curve: np.ndarray, whole: np.ndarray) -> Trouble | None:
    """That of the whole picture is `CameraJudge`'s to find."""
    if region.key == FRAME or not len(recent := recent_frames(curve)):
        return None
    since = float(recent["captured"][0])
    first, end = curve["captured"].searchsorted([since - _BEFORE_SECONDS, since])
    before = curve[max(0, min(first, end - _BEFORE_FRAMES)) : end]
    if len(before) < _BEFORE_FRAMES or recent["cover"].max() >= _FALLEN * before["cover"].max():
        return None
    level = float(np.percentile(before["cover"], _LOW_PERCENTILE))
    limit = min(_FALLEN * level, level - _LEAST_POINTS)
    if not (recent["cover"] < limit).all():
        return None
    # Dusk, or what also happened at this hour yesterday, is only the light.
    yesterday = (
        np.abs(before["captured"][:, None] - (recent["captured"] - DAY)) < _SAME_HOUR_SECONDS
    )
    usual = np.median(whole["brightness"][whole["captured"] >= before["captured"][0]])
    was_low = before["cover"][yesterday.any(axis=1)] < (limit + level) / 2
    if was_low.any() or is_dim(whole[whole["captured"] >= since], float(usual)):
        return None
    now = np.median(recent["cover"])
    detail = f"canopy cover{region.in_words} fell from {level:.0f}% to {now:.0f}%"
    return Trouble("fall", detail, since, region.key, level)


def _decline(region: Region, curve: np.ndarray) -> Trouble | None:
    """Each day has the level of its better frames, and two days running must agree."""
    if not len(curve):
        return None
    ages = curve["captured"][-1] - curve["captured"]
    first = np.count_nonzero(ages >= DECLINE_SECONDS)
    curve, ages = curve[first:], ages[first:]
    # An hour's grace, so that pictures taken once a day each get their own.
    ends = [*(1 + np.flatnonzero(np.diff(np.floor((ages + 3600) / DAY)))).tolist(), len(curve)]
    covers = curve["cover"]
    days = [covers[start:end] for start, end in itertools.pairwise([0, *ends])]
    if len(days) < 4:
        return None
    levels = np.array([np.sort(d)[round(_HIGH_SHARE * (len(d) - 1))] for d in days])
    held = np.minimum(levels[:-3], levels[1:-2])
    top = len(held) - 1 - int(held[::-1].argmax())
    level, now = float(held[top]), levels[-2:].max()
    steps = -np.diff(levels[top + 1 :])
    is_steady = len(steps) >= _STEADY_DAYS and steps.max() < _LARGEST_STEP * (level - levels[-1])
    share = _DECLINED if region.key == FRAME else _STEADY_DECLINED if is_steady else _FALLEN
    if now >= min(share * level, level - _LEAST_POINTS):
        return None
    since = float(curve["captured"][ends[top + 1] - 1])
    lasted = (curve["captured"][-1] - since) / DAY
    change = f"from {level:.0f}% to {levels[-1]:.0f}% in {lasted:.0f} days"
    return Trouble(
        "decline", f"canopy cover{region.in_words} sank {change}", since, region.key, level
    )
