import time
import types

import numpy as np
import pytest

from basestation.alerts import watch
from basestation.alerts.ledger import list_alerts
from basestation.alerts.settings import AlertSettings
from basestation.alerts.silence import learnt_patience
from basestation.data_folder import open_store

HOUR = 3600


class Field:
    """Nodes with a heartbeat every five minutes, on a clock that the test turns."""

    def __init__(self, db, monkeypatch, count):
        self.db, self.now, self.told = db, int(time.time()), []
        self.off = set()
        clock = types.SimpleNamespace(time=lambda: self.now, monotonic=lambda: self.now)
        monkeypatch.setattr(watch, "time", clock)
        query = "INSERT INTO nodes (id, name, last_seen, heartbeat) VALUES (?, ?, ?, ?)"
        db.executemany(query, [(n, f"n{n}", self.now, '{"every": 300}') for n in range(count)])
        self.count = count
        self.start_station()

    def start_station(self):
        self.watch = watch.Watch(self.db, AlertSettings(), lambda _, alert: self.told.append(alert))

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


def test_the_stations_own_downtime_fires_nothing(field):
    field.now += 5 * HOUR
    field.start_station()
    field.wait(30)
    assert field.told == []


def test_a_sleeping_nodes_nights_are_learnt_and_its_outages_are_not():
    always = np.arange(0, 6 * 24 * HOUR, 600)
    by_day = always[(always % (24 * HOUR) > 7 * HOUR) & (always % (24 * HOUR) < 19 * HOUR)]
    assert 12.2 * HOUR < learnt_patience(by_day).limit < 15 * HOUR
    assert learnt_patience(by_day[:30]).limit > 20 * HOUR
    with_outage = always[(always < 100 * HOUR) | (always > 115 * HOUR)]
    assert learnt_patience(with_outage).limit < HOUR
