"""Whether a camera is blocked or moved, or its crop has fallen away.

Its latest frames are set against the days before. All of them must be bad for a trouble to
begin, since a cloud or a dusk passes. It is then held against those same days until it ends.
"""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from basestation.alerts.trouble import Trouble, TroubleKind
from basestation.alerts.views import View
from basestation.crop.curves import thinned
from basestation.crop.schema import Flag

DAY = 86400

_RECENT_SECONDS, _RECENT_FRAMES, _RECENT_SAMPLES = 5400, 4, 6
_BEFORE_SECONDS, _BEFORE_FRAMES, _BEFORE_SAMPLES = 2 * DAY, 6, 24
_ACCEPTED_SECONDS = 3 * DAY  # after which a new view or a lower cover is the usual one
_VIEWS_SECONDS = 8 * DAY  # so that a camera that is put back has not moved again
_CLEARING_FRAMES = 3

_STEADY_LIKENESS = 0.5
_LEAST_DETAIL = 0.02
_BLOCKED_DETAIL = 0.35
_OTHER_VIEW_LIKENESS = 0.25
_SHIFTED_LIKENESS, _SHIFT_GAIN = 0.35, 0.1
_LOW_PERCENTILE = 20
_FALLEN_COVER, _FALLEN_POINTS, _FALLEN_GCC = 0.7, 3.0, 0.025


@dataclasses.dataclass(frozen=True)
class _Usual:
    """What the camera saw before."""

    views: list[View]
    detail: float
    cover: float
    gcc: float


class CameraJudge:
    """`curve` is of the whole picture, and `view` gives a frame's by its id."""

    def __init__(self, curve: np.ndarray, view: Callable[[int], View]) -> None:
        self._curve, self._view = curve, view
        self._lit = curve[curve["flags"] & Flag.DARK == 0]
        self._usable = curve[curve["flags"] == 0]

    def judge(self, present: Sequence[Trouble]) -> list[Trouble]:
        """One trouble at most, as a blocked camera also seems moved and its crop gone."""
        if lasting := [trouble for trouble in present if not self._has_ended(trouble)]:
            return lasting[:1]
        found = self._dark_by_day() or self._begins("blocked", self._lit)
        found = found or self._begins("moved", self._usable) or self._begins("fall", self._usable)
        return [found] if found else []

    def _begins(self, kind: TroubleKind, frames: np.ndarray) -> Trouble | None:
        recent = _recent(frames)
        if not len(recent):
            return None
        # A time when the lens was blocked is no measure of what comes after it.
        least_detail = 0.5 * self._view(recent[-1]["frame_id"]).detail
        usual = self._usual(kind, recent[0]["captured"], least_detail)
        if not usual or not all(self._is_bad(kind, frame, usual) for frame in recent[::-1]):
            return None
        return Trouble(kind, _describe(kind, recent, usual), float(recent[0]["captured"]))

    def _has_ended(self, trouble: Trouble) -> bool:
        frames = self._lit if trouble.kind == "blocked" else self._usable
        latest = frames[frames["captured"] > trouble.since][-_CLEARING_FRAMES:]
        if len(latest) < _CLEARING_FRAMES:
            return False
        usual = self._usual(trouble.kind, trouble.since)
        if trouble.kind == "blocked":
            enough = 1.3 * _BLOCKED_DETAIL * usual.detail if usual else _LEAST_DETAIL
            return all(self._view(frame).detail > enough for frame in latest["frame_id"])
        if latest[-1]["captured"] > trouble.since + _ACCEPTED_SECONDS:
            return True
        return not usual or not any(self._is_bad(trouble.kind, f, usual, 0.6) for f in latest)

    def _is_bad(self, kind: TroubleKind, frame: np.void, usual: _Usual, share: float = 1) -> bool:
        """Whether the frame has gone `share` of the way that it takes to begin a trouble."""
        if kind == "fall":
            return _cover_fell(frame["cover"], usual, share) or _gcc_fell(
                frame["gcc"], usual, share
            )
        view = self._view(frame["frame_id"])
        if kind == "blocked":
            return view.detail < _BLOCKED_DETAIL * usual.detail
        # Not the very nearest views: a move may have come just before the latest frames.
        nearest = sorted(usual.views, key=view.likeness, reverse=True)[len(usual.views) // 10 :][:3]
        return view.likeness(nearest[0]) < _OTHER_VIEW_LIKENESS / share or all(
            view.shifted_likeness(other)
            > max(share * _SHIFTED_LIKENESS, view.likeness(other) + share * _SHIFT_GAIN)
            for other in nearest
        )

    def _usual(self, kind: TroubleKind, until: float, least_detail: float = 0) -> _Usual | None:
        """None without enough frames of one steady view, as with unrelated pictures."""
        before = self._usable[self._usable["captured"] < until]
        span = _VIEWS_SECONDS if kind == "moved" else _BEFORE_SECONDS
        first = before["captured"].searchsorted(until - span)
        before = thinned(
            before[min(first, max(0, len(before) - _BEFORE_FRAMES)) :], _BEFORE_SAMPLES
        )
        details = np.array([self._view(frame).detail for frame in before["frame_id"]])
        before = before[details > max(least_detail, _LEAST_DETAIL)]
        if len(before) < _BEFORE_FRAMES:
            return None
        views = list(map(self._view, before["frame_id"]))
        if np.median(list(map(View.likeness, views, views[1:]))) < _STEADY_LIKENESS:
            return None
        cover, gcc = (np.percentile(before[name], _LOW_PERCENTILE) for name in ("cover", "gcc"))
        return _Usual(views, float(np.median([v.detail for v in views])), float(cover), float(gcc))

    def _dark_by_day(self) -> Trouble | None:
        recent = _recent(self._curve)
        if (
            not len(recent)
            or not len(self._lit)
            or self._lit[-1]["captured"] > recent[0]["captured"]
        ):
            return None
        last_light = self._lit[-1]["captured"]
        dark = self._curve["captured"][self._curve["captured"] > last_light]
        if len(dark) < _RECENT_FRAMES:
            return None
        if dark[-1] > dark[0] + DAY or all(map(self._was_light, recent["captured"] - DAY)):
            return Trouble("blocked", "its pictures are dark by day", float(dark[0]))
        return None

    def _was_light(self, when: float) -> bool:
        around = self._curve[np.abs(self._curve["captured"] - when) < _RECENT_SECONDS]
        return len(around) > 0 and not (around["flags"] & Flag.DARK).any()


def _recent(frames: np.ndarray) -> np.ndarray:
    """Some of the latest frames: 90 minutes of them, or a quarter of a short record."""
    if len(frames) < _RECENT_FRAMES + _BEFORE_FRAMES:
        return frames[:0]
    times = frames["captured"]
    start = times[-1] - min(_RECENT_SECONDS, (times[-1] - times[0]) / 4)
    first = min(times.searchsorted(start, "right") - 1, len(frames) - _RECENT_FRAMES)
    return thinned(frames[max(0, first) :], _RECENT_SAMPLES)


def _cover_fell(cover: float, usual: _Usual, share: float = 1) -> bool:
    return usual.cover - cover > share * max(_FALLEN_POINTS, (1 - _FALLEN_COVER) * usual.cover)


def _gcc_fell(gcc: float, usual: _Usual, share: float = 1) -> bool:
    return usual.gcc - gcc > share * _FALLEN_GCC


def _describe(kind: TroubleKind, recent: np.ndarray, usual: _Usual) -> str:
    if kind != "fall":
        return "its view is blocked or fogged" if kind == "blocked" else "its view has moved"
    cover, gcc = (float(np.median(recent[name])) for name in ("cover", "gcc"))
    if _cover_fell(cover, usual):
        return f"canopy cover fell from {usual.cover:.0f}% to {cover:.0f}%"
    return f"greenness (GCC) fell from {usual.gcc:.3f} to {gcc:.3f}"
