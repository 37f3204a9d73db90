"""Judging a camera on its new frames: the whole view first, and then each region."""

import collections
import functools
import time
from collections.abc import Callable
from sqlite3 import Connection

import numpy as np

from basestation.alerts.camera import CameraJudge
from basestation.alerts.wilting import judge_region
from basestation.kinds.pictures.crop.curves import breaks_in
from basestation.kinds.pictures.crop.history import History
from basestation.kinds.pictures.crop.readings import between, read_curve, usable
from basestation.kinds.pictures.crop.regions import Region, whole_ids
from basestation.kinds.pictures.crop.views import View
from basestation.kinds.pictures.table import file_of
from basestation.store import judging
from basestation.store.alerts import Incidents, OpenTrouble, Trouble, last_fall, open_troubles
from basestation.store.database import transaction
from basestation.store.events import Event, add_event
from basestation.store.frames import horizon, time_going_back
from basestation.support.picture_files import pixels_of
from node.crop import FRAME
from node.support.clock import DAY

_HISTORY_SECONDS = 14 * DAY
_HISTORY_FRAMES = 20_000
_AT_ONCE = 100
_JUDGING_SECONDS = 0.2  # in one look, so that a crowd of cameras cannot starve the inbox
_VIEWS_KEPT = 1200  # during a backlog: eight days at a picture every ten minutes, or 20 MB
_KINDS = ("blocked", "moved", "fall", "decline")
_MOVED, _PUT_BACK = "the view moved", "the view was put back"


class Cameras:
    def __init__(self, db: Connection, incidents: Incidents) -> None:
        self._db, self._incidents = db, incidents
        self._view = functools.lru_cache(_VIEWS_KEPT)(self._read_view)
        self._looked: dict[int, float] = {}

    def look(self) -> bool:
        """Judge new frames for a short while. True if more are waiting."""
        deadline, waiting = time.monotonic() + _JUDGING_SECONDS, judging.waiting(self._db)
        # Those looked at longest ago come first, so each gets its turn.
        turns = collections.deque(sorted(waiting, key=lambda id_: self._looked.get(id_, 0)))
        for _ in waiting:
            if (now := time.monotonic()) < deadline:
                self._looked[node_id := turns.popleft()] = now
                if self._judge_new_frames(node_id) == _AT_ONCE:
                    turns.append(node_id)
        if not turns:
            self._view.cache_clear()
        return bool(turns)

    def _judge_new_frames(self, node_id: int) -> int:
        """Some of them, each in turn and knowing no later one, so that a backlog hides nothing.

        A frame that is older than one already judged has no say in the camera's present state.
        """
        db, until = self._db, horizon(self._db, node_id)
        if not (frames := judging.next_frames(db, node_id, until, _AT_ONCE)):
            return 0
        judged_to = judging.judged_to(db, node_id, until)
        if times := sorted({captured for captured in frames.values() if captured >= judged_to}):
            earliest = time_going_back(db, node_id, times[-1], _HISTORY_FRAMES)
            earliest = max(earliest, min(times[0], judged_to) - _HISTORY_SECONDS)
            view = functools.partial(self._view, node_id)
            camera = _Camera(db, self._incidents, node_id, view, earliest, times[-1])
            for captured in times:
                camera.judge_at(captured)
        with transaction(db):
            judging.mark_judged(db, frames)
        return len(frames)

    def _read_view(self, node_id: int, frame_id: int) -> View:
        file = file_of(self._db, node_id, frame_id)
        # Retention may just have taken it. A blank is never used as a measure.
        return View.of(pixels_of(file) if file else np.zeros((1, 1, 3), np.uint8))


class _Camera:
    def __init__(
        self,
        db: Connection,
        incidents: Incidents,
        node_id: int,
        view: Callable[[int], View],
        since: float,
        until: float,
    ) -> None:
        self._db, self._incidents, self._id, self._view = db, incidents, node_id, view
        self._history = History(db, node_id)
        self._whole = self._history.flagged(read_curve(db, whole_ids(db, node_id), since, until))
        self._usable = usable(self._whole)
        self._curves = [(r, usable(c)) for r, c in self._history.latest_curves(since, until)]

    def judge_at(self, now: float) -> None:
        entries = open_troubles(self._db, _KINDS).get(self._id, [])
        # One that a wrong clock has dated after this frame could never end.
        present = {each.trouble.subject: each for each in entries if each.trouble.since <= now}
        self._lapsed: list[OpenTrouble] = []
        of_view = self._judge_view(now, present.pop("", None))
        is_unseen = any(trouble.kind != "fall" for trouble in of_view)
        troubles = list(of_view)
        for region, curve in self._curves:
            entry = present.pop(region.key, None)
            if is_unseen and not entry:
                continue
            troubles += self._judge_region(region, curve, now, entry)
        self._lapsed += present.values()
        self._incidents.withdraw(self._lapsed)
        left = [entry for entry in entries if entry not in self._lapsed]
        self._incidents.settle(self._id, left, troubles)

    def _judge_view(self, now: float, entry: OpenTrouble | None) -> list[Trouble]:
        """A change that the user made starts the record afresh."""
        made = [e for e in self._history.events() if e.text not in (_MOVED, _PUT_BACK)]
        start = max((t for t in breaks_in(made) if t <= now), default=-np.inf)
        if entry and entry.trouble.since < start and entry.trouble.kind != "blocked":
            self._lapsed.append(entry)
            entry = None
        before = [entry.trouble] if entry else []
        judge = CameraJudge(between(self._whole, start, now), self._view)
        after = judge.judge(before)
        if after != before:
            if before and before[0].kind == "moved" and (back := judge.put_back_at(before[0])):
                self._mark_break(back, _PUT_BACK)
            if after and after[0].kind == "moved":
                self._mark_break(after[0].since, _MOVED)
        return after

    def _judge_region(
        self, region: Region, curve: np.ndarray, now: float, entry: OpenTrouble | None
    ) -> list[Trouble]:
        start = self._history.last_break(region, now)
        if entry and entry.trouble.since < start:
            self._lapsed.append(entry)
            entry = None
        if region.key == FRAME:  # A sudden fall is not told again as a slow one.
            start = max(start, last_fall(self._db, self._id, now))
        trouble = judge_region(
            *(region, between(curve, start, now), between(self._usable, start, now)),
            present=entry.trouble if entry else None,
            dismissed=bool(entry and entry.is_dismissed),
        )
        return [trouble] if trouble else []

    def _mark_break(self, moment: float, text: str) -> None:
        add_event(self._db, self._id, Event("break", moment, text))
        self._history = History(self._db, self._id)
