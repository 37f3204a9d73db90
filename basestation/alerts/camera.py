"""Whether a camera is blocked or moved, or its crop has fallen away.

Its latest frames are set against the days before. All of them must be bad for a trouble to
begin, since a cloud or a dusk passes. It is then held against those same days until it ends.
"""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from basestation.kinds.pictures.crop.flags import LEAST_DETAIL, Flag
from basestation.kinds.pictures.crop.readings import usable
from basestation.kinds.pictures.crop.views import View
from basestation.store.alerts import Trouble, TroubleKind
from basestation.support.sampling import evenly
from node.support.clock import DAY

_RECENT_SECONDS, _RECENT_FRAMES, _RECENT_SAMPLES = 5400, 4, 6
_BEFORE_SECONDS, _BEFORE_FRAMES, _BEFORE_SAMPLES = 2 * DAY, 6, 24
_ACCEPTED_SECONDS = 3 * DAY  # after which a new view or a lower cover is the usual one
_VIEWS_SECONDS = 8 * DAY  # so that a camera that is put back has not moved again
_CLEARING_FRAMES = 3

_STEADY_LIKENESS = 0.5
_SAME_SHAPE = 0.03
_DIM = 0.55  # of the usual brightness
_OTHER_VIEW_LIKENESS = 0.25
_SHIFTED_LIKENESS, _SHIFT_GAIN = 0.35, 0.1
_LOW_PERCENTILE = 20
_FALLEN_COVER, _FALLEN_POINTS, _FALLEN_GCC = 0.7, 3.0, 0.025


@dataclasses.dataclass(frozen=True)
class _Usual:
    """What the camera saw before."""

    views: list[View]
    cover: float
    gcc: float
    brightness: float


class CameraJudge:
    """`curve` is of the whole picture, and `view` gives a frame's by its id."""

    def __init__(self, curve: np.ndarray, view: Callable[[int], View]) -> None:
        self._curve, self._view = curve, view
        self._usable = usable(curve)

    def judge(self, present: Sequence[Trouble]) -> list[Trouble]:
        """One trouble at most, as a blocked camera also seems moved and its crop gone."""
        lasting = next((trouble for trouble in present if not self._has_ended(trouble)), None)
        if lasting and lasting.kind == "blocked":
            return [lasting]
        found = self._for_a_day("blocked", self._curve)
        found = found or self._begins("blocked", recent_frames(self._curve)) or lasting
        recent = recent_frames(self._usable)
        found = found or self._begins("moved", recent) or self._begins("fall", recent)
        found = found or self._for_a_day("fall", self._usable)
        return [found] if found else []

    def put_back_at(self, moved: Trouble) -> float | None:
        """For a move that has ended: when the view was back, or None if the new one stays."""
        latest = self._usable[self._usable["captured"] > moved.since][-_CLEARING_FRAMES:]
        is_back = (
            self._has_ended(moved) and latest[-1]["captured"] <= moved.since + _ACCEPTED_SECONDS
        )
        return float(latest[0]["captured"]) if is_back else None

    def _begins(self, kind: TroubleKind, recent: np.ndarray) -> Trouble | None:
        if not (usual := self._usual_before_bad(kind, recent)):
            return None
        # What also happened at this hour yesterday is a night, a lamp or the sun in the lens.
        near = (
            np.abs(self._curve["captured"][:, None] - (recent["captured"] - DAY)) < _RECENT_SECONDS
        )
        yesterday = evenly(self._curve[near.any(axis=1)], 2 * _RECENT_SAMPLES)
        were_bad = [frame["flags"] or self._is_bad(kind, frame, usual) for frame in yesterday]
        if is_dim(recent, usual.brightness):
            is_new = kind == "blocked" and near.any(axis=0).all() and not any(were_bad)
        else:
            is_new = not (recent["flags"] & Flag.BURNT).any() and np.mean(were_bad or [0]) < 0.75
        return _trouble(kind, recent, usual) if is_new else None

    def _for_a_day(self, kind: TroubleKind, frames: np.ndarray) -> Trouble | None:
        """What poor light might explain for some hours, it does not for so long."""
        times = frames["captured"]
        first = times.searchsorted(times[-1] - DAY, "right") - 1 if len(times) else -1
        day = evenly(frames[first:], _BEFORE_SAMPLES)
        if first < 0 or len(day) < _RECENT_FRAMES or (kind == "blocked" and not day["flags"].all()):
            return None
        usual = self._usual_before_bad(kind, day)
        is_new = usual and (kind == "blocked" or is_dim(day, usual.brightness))
        return _trouble(kind, day, usual) if usual and is_new else None

    def _usual_before_bad(self, kind: TroubleKind, frames: np.ndarray) -> _Usual | None:
        """None unless all of `frames` are bad."""
        if not (len(frames) and self._may_be_bad(kind, frames)):
            return None
        # A time when the lens was blocked is no measure of what comes after it.
        least_detail = (
            0 if kind == "blocked" else 0.5 * self._view(int(frames[-1]["frame_id"])).detail
        )
        usual = self._usual(kind, frames[0]["captured"], least_detail)
        return usual if usual and all(self._is_bad(kind, f, usual) for f in frames[::-1]) else None

    def _may_be_bad(self, kind: TroubleKind, frames: np.ndarray) -> bool:
        """By the readings alone, since looking at pictures takes far longer."""
        if kind == "moved":
            return True
        before = self._before(kind, frames[0]["captured"])
        best = _Usual([], before["cover"].max(initial=0), before["gcc"].max(initial=0), 0)
        return all(self._is_bad(kind, frame, best) for frame in frames[::-1])

    def _has_ended(self, trouble: Trouble) -> bool:
        is_lit = self._curve["flags"] & Flag.DARK == 0
        frames = self._curve.compress(is_lit) if trouble.kind == "blocked" else self._usable
        latest = frames[frames["captured"] > trouble.since][-_CLEARING_FRAMES:]
        if len(latest) < _CLEARING_FRAMES:
            return False
        if trouble.kind == "blocked":
            return not (latest["flags"] & Flag.BLOCKED).any()
        is_accepted = latest[-1]["captured"] > trouble.since + _ACCEPTED_SECONDS
        usual = None if is_accepted else self._usual(trouble.kind, trouble.since)
        return not usual or not any(self._is_bad(trouble.kind, f, usual, 0.6) for f in latest)

    def _is_bad(self, kind: TroubleKind, frame: np.void, usual: _Usual, share: float = 1) -> bool:
        """Whether the frame has gone `share` of the way that it takes to begin a trouble."""
        if kind == "fall":
            cover, gcc = frame["cover"], frame["gcc"]
            return _cover_fell(cover, usual, share) or _gcc_fell(gcc, usual, share)
        if kind == "blocked":
            return bool(frame["flags"] & (Flag.DARK | Flag.BLOCKED))
        view = self._view(int(frame["frame_id"]))
        if not (
            views := [
                each for each in usual.views if abs(each.aspect / view.aspect - 1) < _SAME_SHAPE
            ]
        ):
            return False
        # Not the very nearest views: a move may have come just before the latest frames.
        nearest = sorted(views, key=view.likeness, reverse=True)[len(views) // 10 :][:3]
        return view.likeness(nearest[0]) < _OTHER_VIEW_LIKENESS / share or all(
            view.shifted_likeness(other)
            > max(share * _SHIFTED_LIKENESS, view.likeness(other) + share * _SHIFT_GAIN)
            for other in nearest
        )

    def _usual(self, kind: TroubleKind, until: float, least_detail: float = 0) -> _Usual | None:
        """None without enough frames of one steady view, as with unrelated pictures."""
        before = self._before(kind, until)
        details = np.array([self._view(frame).detail for frame in before["frame_id"].tolist()])
        before = before[details > max(least_detail, LEAST_DETAIL)]
        if len(before) < _BEFORE_FRAMES:
            return None
        views = list(map(self._view, before["frame_id"].tolist()))
        if np.median(list(map(View.likeness, views, views[1:]))) < _STEADY_LIKENESS:
            return None
        cover, gcc = np.percentile([before["cover"], before["gcc"]], _LOW_PERCENTILE, axis=1)
        return _Usual(views, float(cover), float(gcc), float(np.median(before["brightness"])))

    def _before(self, kind: TroubleKind, until: float) -> np.ndarray:
        span = _VIEWS_SECONDS if kind == "moved" else _BEFORE_SECONDS
        first, end = self._usable["captured"].searchsorted([until - span, until])
        return evenly(self._usable[min(first, max(0, end - _BEFORE_FRAMES)) : end], _BEFORE_SAMPLES)


def recent_frames(frames: np.ndarray) -> np.ndarray:
    """Some of the latest frames: 90 minutes of them, or a quarter of a short record."""
    if len(frames) < _RECENT_FRAMES + _BEFORE_FRAMES:
        return frames[:0]
    times = frames["captured"]
    start = times[-1] - min(_RECENT_SECONDS, (times[-1] - times[0]) / 4)
    first = min(times.searchsorted(start, "right") - 1, len(frames) - _RECENT_FRAMES)
    return evenly(frames[max(0, first) :], _RECENT_SAMPLES)


def is_dim(frames: np.ndarray, usual: float) -> bool:
    return bool((frames["brightness"] < _DIM * usual).any() or (frames["flags"] & Flag.DARK).any())


def _cover_fell(cover: float, usual: _Usual, share: float = 1) -> bool:
    return usual.cover - cover > share * max(_FALLEN_POINTS, (1 - _FALLEN_COVER) * usual.cover)


def _gcc_fell(gcc: float, usual: _Usual, share: float = 1) -> bool:
    return usual.gcc - gcc > share * _FALLEN_GCC


def _trouble(kind: TroubleKind, frames: np.ndarray, usual: _Usual) -> Trouble:
    return Trouble(kind, _describe(kind, frames, usual), float(frames[0]["captured"]))


def _describe(kind: TroubleKind, recent: np.ndarray, usual: _Usual) -> str:
    if kind != "fall":
        blocked = (
            "its pictures are dark"
            if is_dim(recent, usual.brightness)
            else "its view is blocked or fogged"
        )
        return blocked if kind == "blocked" else "its view has moved"
    cover, gcc = (float(np.median(recent[name])) for name in ("cover", "gcc"))
    if _cover_fell(cover, usual):
        return f"canopy cover fell from {usual.cover:.0f}% to {cover:.0f}%"
    return f"greenness (GCC) fell from {usual.gcc:.3f} to {gcc:.3f}"
