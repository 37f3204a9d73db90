"""Looking over the nodes, and firing and clearing alerts."""

import time
from collections.abc import Callable, Sequence
from sqlite3 import Connection

from basestation.alerts import ledger
from basestation.alerts.ledger import Alert, Entry
from basestation.alerts.new_frames import judges, solved_in_order
from basestation.alerts.settings import AlertSettings
from basestation.alerts.silence import Patience, patience_for
from basestation.alerts.trouble import Trouble
from basestation.kinds.capacitance.curves import latest_state
from basestation.store.database import transaction
from basestation.store.overview import NodeOverview, overview

_JUDGING_SECONDS = 0.2  # in one look, so that a crowd of cameras cannot starve the inbox
_TOGETHER_SECONDS = 60
_SOUND_SECONDS = 10  # for an electrode, whose loose contact must not fire again and again
_SHORTEST_LEARNT_SECONDS = 900


class Watch:
    """`tell` is called in the transaction that fires or clears an alert."""

    def __init__(
        self, db: Connection, settings: AlertSettings, tell: Callable[[Connection, Alert], None]
    ) -> None:
        self._db, self._settings, self._tell = db, settings, tell
        self._started = time.monotonic()
        self._patience: dict[int, tuple[float, Patience]] = {}
        self._judged = solved_in_order(db)
        self._last_faulty: dict[tuple[int, str], float] = {}

    def look(self) -> None:
        nodes, entries = overview(self._db), ledger.open_entries(self._db)
        self._look_for_silence(nodes, entries)
        for node in nodes:
            own = entries.get(node.id, [])
            self._look_at_electrodes(node.id, [e for e in own if e.trouble.kind == "electrode"])
        deadline, solved = time.monotonic() + _JUDGING_SECONDS, solved_in_order(self._db)
        # Those judged longest ago are first in the table, so each gets its turn.
        for node_id in [*(solved.keys() - self._judged.keys()), *self._judged]:
            is_due = solved.get(node_id, 0) > self._judged.get(node_id, 0)
            if is_due and time.monotonic() < deadline:
                self._look_at_camera(node_id, _of_camera(entries.get(node_id, [])), solved[node_id])

    def _look_for_silence(self, nodes: list[NodeOverview], entries: dict[int, list[Entry]]) -> None:
        silent = {id_: e for id_ in entries for e in entries[id_] if e.trouble.kind == "silent"}
        heard = [
            n.id for n in nodes if n.id in silent and n.last_seen != silent[n.id].trouble.since
        ]
        self._clear([silent.pop(node_id) for node_id in heard])
        # The time that the station was off says nothing of its nodes.
        listening, now = time.monotonic() - self._started, time.time()
        quiet = {n.id: min(listening, now - n.last_seen) for n in nodes if n.id not in silent}
        late = {
            node.id: (node, patience)
            for node in nodes
            if (patience := self._patience_if_late(node, quiet.get(node.id, 0)))
        }
        outages = {entry.incident: entry.trouble.since for entry in silent.values()}
        overdue = [node for node, patience in late.values() if quiet[node.id] > patience.limit]
        for first in sorted(overdue, key=lambda node: node.last_seen):
            if first.id not in late:
                continue
            reach = max(_TOGETHER_SECONDS, 1.5 * late[first.id][1].usual)
            joins = [id_ for id_, since in outages.items() if abs(since - first.last_seen) <= reach]
            together = {
                node.id: [Trouble("silent", "it has fallen silent", node.last_seen)]
                for node, patience in late.values()
                if abs(node.last_seen - first.last_seen) <= max(reach, 1.5 * patience.usual)
            }
            outages.setdefault(self._fire(together, *joins[:1]), first.last_seen)
            late = {id_: late[id_] for id_ in late if id_ not in together}

    def _patience_if_late(self, node: NodeOverview, quiet: float) -> Patience | None:
        is_learnt = not (self._settings.silent_minutes or node.heartbeat.every)
        if quiet < is_learnt * _SHORTEST_LEARNT_SECONDS / 2:
            return None
        if self._patience.get(node.id, (None,))[0] != node.last_seen:
            found = patience_for(self._db, node, self._settings.silent_minutes)
            self._patience[node.id] = node.last_seen, found
        patience = self._patience[node.id][1]
        return patience if patience.is_late(quiet) else None

    def _look_at_electrodes(self, node_id: int, entries: list[Entry]) -> None:
        if (state := latest_state(self._db, node_id)) is None:
            return
        now = time.monotonic()
        faults = [f"electrode {number} is dead" for number in state.dead]
        faults += [f"electrode {number} is stuck" for number in state.stuck]
        self._last_faulty |= {(node_id, fault): now for fault in faults}
        known = {entry.trouble.detail: entry for entry in entries}
        self._clear(
            [
                entry
                for fault, entry in known.items()
                if now > self._last_faulty.get((node_id, fault), self._started) + _SOUND_SECONDS
            ]
        )
        if new := [Trouble("electrode", f, state.time) for f in faults if f not in known]:
            self._fire({node_id: new})

    def _look_at_camera(self, node_id: int, entries: list[Entry], solved_to: float) -> None:
        """After each new frame in turn, so that a backlog hides nothing."""
        since, self._judged[node_id] = self._judged.pop(node_id, 0), solved_to
        for captured, judge in judges(self._db, node_id, since, solved_to):
            self._judged[node_id] = captured
            present = [entry.trouble for entry in entries]
            if (troubles := judge.judge(present)) != present:
                self._clear(entries)
                if troubles:
                    self._fire({node_id: troubles})
                entries = _of_camera(ledger.open_entries(self._db).get(node_id, []))

    def _fire(self, troubles: dict[int, list[Trouble]], joins: int | None = None) -> int:
        """As one alert, or with no further word as part of the open alert `joins`."""
        with transaction(self._db):
            incident = joins or ledger.new_incident(self._db)
            for node_id, own in troubles.items():
                for trouble in own:
                    ledger.add_entry(self._db, incident, node_id, trouble, time.time())
            if not joins:
                self._tell(self._db, ledger.read_alert(self._db, incident))
        return incident

    def _clear(self, entries: Sequence[Entry]) -> None:
        if not entries:
            return
        with transaction(self._db):
            for entry in entries:
                ledger.clear_entry(self._db, entry, time.time())
            for incident in {entry.incident for entry in entries}:
                if (alert := ledger.read_alert(self._db, incident)).cleared:
                    self._tell(self._db, alert)


def _of_camera(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.trouble.kind not in ("electrode", "silent")]
