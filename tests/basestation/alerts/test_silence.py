import time
import types

import numpy as np
import pytest

from basestation.alerts import silence, watch
from basestation.alerts.quiet_limits import learnt_quiet_limits
from basestation.alerts.settings import AlertSettings
from basestation.data_folder import open_store
from basestation.store import alerts
from basestation.store.alerts import list_alerts

HOUR = 3600


class Field:
    """Nodes with a heartbeat every five minutes, on a clock that the test turns."""

    def __init__(self, db, monkeypatch, count):
        self.db, self.now, self.told = db, int(time.time()), []
        self.off = set()
        clock = types.SimpleNamespace(time=lambda: self.now, monotonic=lambda: self.now)
        monkeypatch.setattr(silence, "time", clock)
        query = "INSERT INTO nodes (id, name, last_seen, heartbeat) VALUES (?, ?, ?, ?)"
        db.executemany(query, [(n, f"n{n}", self.now, '{"every": 300}') for n in range(count)])
        self.count = count
        self.start_station()

    def start_station(self):
        self.watch = watch.Watch(self.db, AlertSettings(), self.tell)

    def tell(self, _, alert):
        self.told.append(alert)

    def wait(self, minutes):
        for _ in range(minutes):
            self.now += 60
            beats = {n for n in range(self.count) if (self.now // 60 + n) % 5 == 0} - self.off
            query = "UPDATE nodes SET last_seen = ? WHERE id = ?"
            self.db.executemany(query, [(self.now, number) for number in beats])
            self.watch.look()


@pytest.fixture
def field(tmp_path, monkeypatch):
    with open_store(tmp_path, create=True) as db:
        db.execute("PRAGMA synchronous = OFF")
        yield Field(db, monkeypatch, 32)


def test_thirty_nodes_that_fall_silent_together_make_one_alert(field):
    field.wait(20)
    field.off = set(range(30))
    field.wait(40)
    field.start_station()
    field.wait(20)
    (fired,) = field.told
    assert len(fired.nodes) == 30 and fired.message.startswith("30 nodes") and not fired.cleared
    field.off = {7}
    field.wait(10)
    assert len(field.told) == 1 and list_alerts(field.db, 0)[0].nodes == ["n7"]
    field.off = set()
    field.wait(10)
    assert [(alert.id, bool(alert.cleared)) for alert in field.told[1:]] == [(fired.id, True)]


def test_a_node_that_fails_later_has_its_own_alert(field):
    for number in (3, 4):
        field.off.add(number)
        field.wait(40)
    assert [alert.nodes for alert in field.told] == [["n3"], ["n4"]]


def test_a_node_that_joins_an_alert_is_told_of(field):
    field.db.execute("""UPDATE nodes SET heartbeat = '{"every": 900}' WHERE id = 4""")
    field.wait(5)
    field.off = {3, 4}
    field.wait(60)
    assert [(alert.id, alert.nodes) for alert in field.told] == [(1, ["n3"]), (1, ["n3", "n4"])]


def test_the_stations_own_downtime_fires_nothing(field):
    field.now += 5 * HOUR
    field.start_station()
    field.wait(30)
    assert field.told == []


def test_a_dismissed_node_fires_again_only_after_it_has_been_heard(field):
    for told in (2, 4):
        field.off = {5}
        field.wait(20)
        assert alerts.Incidents(field.db, field.tell).dismiss(field.told[-1].id)
        field.wait(20)
        assert len(field.told) == told and list_alerts(field.db, 0) == []
        field.off = set()
        field.wait(6)


def test_a_camera_that_gives_nothing_fires_though_its_node_is_heard(field):
    def beat(failures, frames):
        heartbeat = f'{{"every": 300, "failures": {failures}, "last_failure": "no camera"}}'
        query = "UPDATE nodes SET heartbeat = ?, frames = ? WHERE id = 1"
        field.db.execute(query, (heartbeat, frames))
        field.wait(5)

    for failures, frames in ((0, 1), (5, 1), (5, 2), (6, 2), (7, 2)):
        beat(failures, frames)
    assert field.told == []
    for failures, frames in ((8, 2), (9, 2), (9, 3)):
        beat(failures, frames)
    assert [alert.message for alert in field.told] == ["n1: its captures fail: no camera"] * 2
    assert field.told[1].cleared


ALWAYS = np.arange(0, 6 * 24 * HOUR, 600)
BY_DAY = ALWAYS[(ALWAYS % (24 * HOUR) > 7 * HOUR) & (ALWAYS % (24 * HOUR) < 19 * HOUR)]


@pytest.mark.parametrize(
    "received",
    [
        BY_DAY,
        BY_DAY[::14],
        BY_DAY[np.random.default_rng(0).random(len(BY_DAY)) > 0.2],
        BY_DAY[BY_DAY % (24 * HOUR) < 19 * HOUR - BY_DAY / 200],
        ALWAYS // (6 * HOUR) * 6 * HOUR + ALWAYS % (6 * HOUR) / 600,
    ],
    ids=["daylight", "sparse", "lossy", "autumn", "bursts"],
)
def test_a_sleeping_nodes_usual_gaps_fire_nothing(received):
    for count in range(1, len(received)):
        last = received[count - 1]
        assert received[count] - last < learnt_quiet_limits(received[:count], last).limit


def test_a_radio_that_sends_only_heartbeats_is_not_silent_between_them():
    assert learnt_quiet_limits(ALWAYS, ALWAYS[-1] + 3 * HOUR).limit > 24 * HOUR


def test_a_sleeping_node_is_missed_within_hours_of_its_day():
    for hour, most in ((9, 3), (18.7, 15)):
        assert learnt_quiet_limits(BY_DAY, (120 + hour) * HOUR).limit < most * HOUR
    with_outage = ALWAYS[(ALWAYS < 100 * HOUR) | (ALWAYS > 115 * HOUR)]
    assert learnt_quiet_limits(with_outage, ALWAYS[-1]).limit < HOUR
