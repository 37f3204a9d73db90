"""A wrong clock does no lasting harm."""

import dataclasses
import time

import pytest

from basestation.kinds.capacitance.recording import from_stream
from basestation.kinds.capacitance.results import read_batches
from basestation.kinds.capacitance.revising import put_in_force
from basestation.store.alerts import list_alerts
from node.protocol.heartbeat import Heartbeat
from tests.basestation.season.rig import DAY, HOUR, SENSOR, START, Camera, Sensor, photo
from tests.basestation.season.test_timeline import BLOCKED, USUAL

ERRORS = pytest.mark.parametrize(
    "error", [30 * DAY, -3 * DAY, -START], ids=["fast", "slow", "1970"]
)


def hours(rig, node="cam"):
    """Since the start, of each frame as it came."""
    rig.settle()
    query = (
        "SELECT captured FROM frames f JOIN nodes n ON n.id = node_id WHERE name = ? ORDER BY f.id"
    )
    return [(captured - START) / HOUR for (captured,) in rig.db.execute(query, (node,))]


@ERRORS
@pytest.mark.parametrize("clock", ["synced", "right", "unset"])
@pytest.mark.parametrize("restarts", [False, True])
def test_times_are_put_right_when_the_clock_comes_back(rig, error, clock, restarts):
    camera, sensor = Camera(rig, "cam", clock), Sensor(rig, "soil", clock)
    camera.film(USUAL[:2])
    change = (lambda to: rig.restart(error=to)) if restarts else rig.set_clock
    change(error)
    camera.film(USUAL[:1])
    sensor.send(0.5)
    rig.settle()
    change(0)
    assert hours(rig) == [1, 2, 3] and not any(row["flags"] for row in rig.rows("cam"))
    cam, soil = rig.summary("cam"), rig.summary("soil")
    assert cam.picture.captured == cam.crop.captured == soil.sensor.time == rig.clock.now
    assert cam.last_seen == soil.last_seen == rig.clock.now and cam.bytes_today == cam.bytes


@ERRORS
def test_a_clock_that_starts_wrong_yields_to_one_that_lasts_longer(rig, error):
    rig.restart(off_for=0, error=error)
    camera = Camera(rig, "cam", "unset")
    camera.film(USUAL[:2])
    rig.set_clock(0)
    camera.film(USUAL[:3])
    assert hours(rig) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("clock", ["right", "unset", "shared"])
def test_a_frame_from_a_fast_clock_before_a_reboot_ends_no_alerts(rig, clock):
    camera = Camera(rig, "cam", "right" if clock == "shared" else clock)
    camera.film(USUAL)
    rig.set_clock(30 * DAY)
    rig.wait(HOUR)
    stray = camera.capture(USUAL[0], rig.clock.now + 30 * DAY * (clock == "shared"))
    rig.receive("cam", dataclasses.replace(stray, age=0))
    rig.settle()
    rig.restart(off_for=600, error=0)
    camera.film(BLOCKED)
    assert rig.summary("cam").picture.captured == rig.clock.now
    assert rig.alerts() == [("blocked", False)]
    if clock != "shared":  # Two clocks agreed on that time, so it stands.
        assert 13 <= hours(rig)[12] <= 13 + 600 / HOUR
        assert rig.rows("cam")[12]["flags"] == "time_guessed"


@ERRORS
def test_a_synchronised_node_is_right_and_shown_while_the_station_is_wrong(rig, error, caplog):
    rig.restart(off_for=0, error=error)
    Camera(rig, "cam", "synced").film(USUAL + BLOCKED)
    assert hours(rig) == list(range(1, 18)) and rig.alerts() == [("blocked", False)]
    assert rig.summary("cam").picture.captured == rig.clock.now and "check both" in caplog.text


@pytest.mark.parametrize("reboots", [False, True])
def test_retention_goes_by_the_time_that_has_really_passed(rig, reboots):
    Camera(rig, "cam").film(USUAL[:3], every=DAY)
    for error in (730 * DAY, -730 * DAY, 0):
        rig.restart(off_for=0, error=error) if reboots else rig.set_clock(error)
        rig.wait(2.5)
        assert rig.retain(days=400) == 0
    rig.wait(398.5 * DAY)
    assert rig.retain(days=400) == 1 and hours(rig) == [48, 72]


@pytest.mark.parametrize("reboots", [False, True])
def test_a_frame_waits_no_longer_for_its_packets_when_the_clock_goes_back(rig, reboots):
    rig.set_clock(30 * DAY)
    camera = Camera(rig, "cam", "synced", way="in two packets")
    frame = camera.capture(photo(0))
    camera.deliver(dataclasses.replace(frame, packets=frame.packets[:1]))
    assert rig.summary("cam").queued == 1
    rig.restart(off_for=0, error=0) if reboots else rig.set_clock(0)
    rig.wait(20)
    assert rig.summary("cam").queued == 0


@ERRORS
def test_a_step_neither_fires_silence_nor_hides_it(rig, error):
    def wait(minutes):
        rig.wait(60 * minutes)
        rig.settle()
        return list_alerts(rig.db, 9)

    wait(60)
    rig.receive("cam", Heartbeat(every=300))
    heard = rig.clock.now
    wait(0)
    rig.set_clock(error)
    assert wait(14) == [] and len(wait(2)) == 1
    rig.set_clock(0)
    (alert,) = wait(1)
    assert (alert.since, alert.fired, alert.cleared) == (heard, heard + 16 * 60, None)


@ERRORS
def test_a_calibration_recorded_by_a_wrong_clock_is_in_force_from_its_true_time(rig, error):
    def read(fill):
        rig.wait(HOUR)
        sensor.send(fill)
        rig.settle()

    sensor = Sensor(rig, "soil", "unset")
    read(0.25)
    rig.set_clock(error)
    read(0.5)
    half = from_stream(rig.db, "soil", "full", time.time() - 1, time.time())
    put_in_force(rig.db, "soil", SENSOR, [dataclasses.replace(half, recorded=time.time())], None)
    rig.set_clock(0)
    read(0.25)
    fractions = [batch.summary["fraction"][0] for batch in read_batches(rig.db, 1)]
    assert fractions == pytest.approx([0.25, 1, 0.5], abs=0.03)


def test_two_unset_clocks_that_happen_to_agree_prove_nothing(rig):
    rig.wait(3 * DAY)
    rig.set_clock(-START)
    Sensor(rig, "soil", "unset").send(0.5, ago=DAY)
    rig.set_clock(0)
    assert hours(rig, "soil") == [48]
